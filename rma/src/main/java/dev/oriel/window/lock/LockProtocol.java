package dev.oriel.window.lock;

/** One way to ask for one target's lock. No method waits. */
interface LockProtocol {
    /** Whether another member is waiting for the exclusive lock. */
    enum Demand {
        UNKNOWN,
        NONE,
        SOME
    }

    /** Asks for the lock, and tells whether it was granted at once. */
    boolean request(boolean exclusive);

    /** Follows a request that was not granted at once, and is called until it is no longer waiting. */
    Outcome poll();

    /** The member that {@link Outcome#HOLDER_DEAD} was about. */
    int deadHolder();

    /** Tells a holder of the shared lock whether anyone waits. It returns UNKNOWN until the target has answered. */
    Demand demand();

    /** Whether a release could take effect before earlier operations, unless they are flushed first. */
    boolean needsFlushBeforeRelease();

    /** Unlocks, or withdraws the request. Any record for that is sent with the next flush or poll. */
    void release();
}
