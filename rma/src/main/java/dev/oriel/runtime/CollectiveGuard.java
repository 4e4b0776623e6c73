package dev.oriel.runtime;

import dev.oriel.collective.CollectiveQueue;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds the engine's lock for one collective call, and refuses a second that would overlap it. */
final class CollectiveGuard {
    private final Context context;
    private final Engine engine;
    private final CollectiveQueue earlier;
    private boolean taken;

    CollectiveGuard(Context context, CollectiveQueue earlier) {
        this.earlier = earlier;
        this.context = context;
        engine = context.engine();
    }

    /** Takes the lock as {@link Engine#lock} does, for a call that must not allocate. {@link #exit} follows. */
    void enter() {
        take();
        try {
            earlier.awaitEmpty();
        } catch (RuntimeException e) {
            exit();
            throw e;
        } catch (Error e) {
            engine.error = e;
            exit();
            throw e;
        }
    }

    /** For the start of an asynchronous collective, which does not wait for earlier ones. */
    void runAtOnce(Runnable start) {
        engine.runLocked(() -> {
            if (taken) {
                throw overlap();
            }
            start.run();
        });
    }

    private void take() {
        engine.lock();
        if (taken) {
            engine.unlock();
            throw overlap();
        }
        taken = true;
    }

    private IllegalStateException overlap() {
        return new IllegalStateException(context.cannot("start a collective")
                + "another is under way on this communicator. Give each thread a duplicate()");
    }

    void exit() {
        taken = false;
        engine.unlock();
    }

    void run(Runnable collective) {
        var _ = call(() -> {
            collective.run();
            return null;
        });
    }

    <T extends @Nullable Object> T call(Supplier<T> collective) {
        enter();
        try {
            return collective.get();
        } catch (Error e) {
            engine.error = e;
            throw e;
        } finally {
            exit();
        }
    }
}
