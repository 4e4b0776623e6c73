package dev.oriel.progress;

import org.jspecify.annotations.Nullable;

/**
 * A stretch of a call that an {@link Error} could leave half done. The rank then stops, before anyone acts on that state.
 *
 * <p>{@link Engine#locked} runs code as a section. A lambda that captures may allocate, so the calls that must not
 * spell the same steps out, and {@code ArchitectureTest} holds them to this form:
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

    Section(long threadId) {
        this.threadId = threadId;
    }
}
