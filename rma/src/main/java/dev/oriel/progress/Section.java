package dev.oriel.progress;

import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * Code that an {@link Error} could leave half done. The rank then stops, before anyone acts on the damaged state.
 *
 * <p>{@link Engine#locked} runs code as a section. A lambda that captures may allocate, so calls that must not allocate
 * write the same steps out. {@code ArchitectureTest} checks that they have this form:
 *
 * {@snippet :
 * Section section = engine.lock();
 * try {
 *     work();
 * } catch (Error e) {
 *     section.failure = e;
 *     throw e;
 * } finally {
 *     engine.unlock(section);
 * }
 * }
 */
public final class Section {
    /** A field, because a handler of a stack overflow may have no room for a call. */
    public volatile @Nullable Throwable failure;

    /** The thread whose outermost sections this object stands for, or 0. */
    final long threadId;

    /** How that thread waits for the lock: it spins, yields, and then takes naps of up to 0.2 ms. */
    final IdleStrategy backoff = new BackoffIdleStrategy(64, 64, 1_000, 200_000);

    Section(long threadId) {
        this.threadId = threadId;
    }
}
