package dev.oriel.window.path;

import dev.oriel.window.memory.LockQueue;

/** This rank's place in the queue for one target's lock. No method waits. */
public interface PathLock {
    /** Whether another member waits for the exclusive lock. */
    enum Demand {
        UNKNOWN,
        NONE,
        SOME
    }

    /** Joins the queue, and tells whether the lock is held already. */
    boolean request(boolean exclusive);

    /** Returns as {@link LockQueue#tryTake} does, and is called until it is not blocked. */
    int tryTake();

    /** For a holder of the shared lock. It is unknown while the question is on its way. */
    Demand demand();

    /** Leaves the queue, whether holding or waiting. The next flush or poll sends what that takes. */
    void release();
}
