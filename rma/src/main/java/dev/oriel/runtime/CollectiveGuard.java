package dev.oriel.runtime;

import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds the engine's lock for one collective call, and refuses a second that would overlap it. */
final class CollectiveGuard {
    private final Context context;
    private final Engine engine;
    private boolean taken;

    CollectiveGuard(Context context) {
        this.context = context;
        engine = context.engine();
    }

    /** Takes the lock as {@link Engine#lock} does, for a call that must not allocate. {@link #exit} follows. */
    void enter() {
        engine.lock();
        if (taken) {
            engine.unlock();
            throw new IllegalStateException(context.cannot("start a collective")
                    + "another is under way on this communicator. Give each thread a duplicate()");
        }
        taken = true;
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
