package dev.oriel.runtime;

import dev.oriel.Op;
import dev.oriel.collective.CollectiveQueue;
import dev.oriel.collective.Collectives;
import dev.oriel.datatype.Element;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Section;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs one collective call at a time under the engine's lock, and sees to it that each ends on every member. */
final class CollectiveGuard {
    private final Context context;
    private final Engine engine;
    private final Collectives collectives;
    private final CollectiveQueue queue;
    private boolean isInCall;

    CollectiveGuard(Context context, Collectives collectives, CollectiveQueue queue) {
        this.context = context;
        this.collectives = collectives;
        this.queue = queue;
        engine = context.engine();
    }

    void run(Runnable collective) {
        var _ = call(() -> {
            collective.run();
            return null;
        });
    }

    /** Runs a blocking collective, after the asynchronous ones that were started before it. */
    <T extends @Nullable Object> T call(Supplier<T> collective) {
        Section section = engine.lock();
        try {
            begin();
            try {
                return collective.get();
            } catch (Exception e) {
                collectives.onFailure(e);
                throw e;
            } finally {
                isInCall = false;
            }
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    /** As {@link #call}, without allocating a lambda. With no source, it reduces the one value in {@code bits}. */
    long allReduce(@Nullable MemorySegment source, MemorySegment result, long bits, MemoryLayout layout, Op op) {
        Section section = engine.lock();
        try {
            begin();
            try {
                if (source == null) {
                    return collectives.allReduce(
                            bits, layout instanceof ValueLayout.OfLong ? Element.LONG : Element.DOUBLE, op);
                }
                collectives.allReduce(source, result, layout, op);
                return 0;
            } catch (Exception e) {
                collectives.onFailure(e);
                throw e;
            } finally {
                isInCall = false;
            }
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    /** Starts an asynchronous collective, without waiting for earlier ones. */
    void runAtOnce(Runnable start) {
        engine.runLocked(() -> {
            requireFree();
            start.run();
        });
    }

    private void begin() {
        requireFree();
        isInCall = true;
        try {
            queue.awaitEmpty();
        } catch (RuntimeException e) {
            isInCall = false;
            throw e;
        }
        collectives.begin(null);
    }

    private void requireFree() {
        if (isInCall) {
            throw new IllegalStateException(context.cannot("start a collective")
                    + "another is under way on this communicator. Give each thread a duplicate()");
        }
    }
}
