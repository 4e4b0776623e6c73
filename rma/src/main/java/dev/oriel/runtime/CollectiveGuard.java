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
    private final CollectiveQueue earlier;
    private boolean taken;

    CollectiveGuard(Context context, Collectives collectives, CollectiveQueue earlier) {
        this.context = context;
        this.collectives = collectives;
        this.earlier = earlier;
        engine = context.engine();
    }

    void run(Runnable collective) {
        var _ = call(() -> {
            collective.run();
            return null;
        });
    }

    /** It allocates nothing of its own. */
    <T extends @Nullable Object> T call(Supplier<T> collective) {
        Section section = engine.lock();
        try {
            take();
            try {
                return collective.get();
            } catch (Exception e) {
                collectives.onFailure(e);
                throw e;
            } finally {
                taken = false;
            }
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    /** As {@link #call}, with no lambda. Without a source it reduces one value, given as its bits. */
    long allReduce(@Nullable MemorySegment source, MemorySegment result, long bits, MemoryLayout layout, Op op) {
        Section section = engine.lock();
        try {
            take();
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
                taken = false;
            }
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    /** For the start of an asynchronous collective, which does not wait for earlier ones. */
    void runAtOnce(Runnable start) {
        engine.runLocked(() -> {
            requireFree();
            start.run();
        });
    }

    private void take() {
        requireFree();
        taken = true;
        try {
            earlier.awaitEmpty();
        } catch (RuntimeException e) {
            taken = false;
            throw e;
        }
        collectives.begin(null);
    }

    private void requireFree() {
        if (taken) {
            throw new IllegalStateException(context.cannot("start a collective")
                    + "another is under way on this communicator. Give each thread a duplicate()");
        }
    }
}
