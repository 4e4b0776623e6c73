package dev.oriel.window.lock;

import dev.oriel.group.Context;
import dev.oriel.window.lock.LockProtocol.Demand;

/** The lock of a target on this host, whose queue this rank joins itself. */
record MappedLock(Context context, LockQueue queue, int target) implements LockProtocol {
    @Override
    public boolean request(boolean exclusive) {
        boolean granted = queue.enqueue(context.self(), exclusive);
        if (!granted) {
            wakeWaiters();
        }
        return granted;
    }

    @Override
    public Outcome poll() {
        return queue.poll(context.self());
    }

    @Override
    public int deadHolder() {
        return queue.blocker;
    }

    @Override
    public Demand demand() {
        return queue.words.hasQueuedRival(false) ? Demand.SOME : Demand.NONE;
    }

    /** The release is a store, which would pass any record. */
    @Override
    public boolean needsFlushBeforeRelease() {
        return true;
    }

    @Override
    public void release() {
        if (queue.dequeue(context.self())) {
            wakeWaiters();
        }
    }

    private void wakeWaiters() {
        queue.wakeWaiters();
        if (target == context.self()) {
            // Members on other hosts get their turn in a poll.
            context.engine().poll();
        }
    }
}
