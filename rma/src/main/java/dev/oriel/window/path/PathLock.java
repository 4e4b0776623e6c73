package dev.oriel.window.path;

import dev.oriel.window.memory.LockQueue;

/** This rank's place in the queue for one target's lock. No method waits. */
public interface PathLock {
    /** Joins the queue, and tells whether the lock is held already. */
    boolean request(boolean exclusive);

    /** Returns {@link LockQueue#GRANTED} once, {@link LockQueue#BLOCKED} before, or the dead member that holds it. */
    int tryTake();

    /** Leaves the queue, whether holding or waiting. The next flush or poll sends what that takes. */
    void release();
}
