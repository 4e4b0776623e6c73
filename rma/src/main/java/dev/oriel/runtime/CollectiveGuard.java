package dev.oriel.runtime;

import dev.oriel.group.Context;

/** Holds the engine's lock for one collective call, and refuses a second that would overlap it. */
final class CollectiveGuard implements AutoCloseable {
    private final Context context;
    private boolean taken;

    CollectiveGuard(Context context) {
        this.context = context;
    }

    CollectiveGuard enter() {
        context.engine().lock();
        if (taken) {
            context.engine().unlock();
            throw new IllegalStateException(context.cannot("start a collective")
                    + "another is under way on this communicator. Give each thread a duplicate()");
        }
        taken = true;
        return this;
    }

    @Override
    public void close() {
        taken = false;
        context.engine().unlock();
    }
}
