package dev.oriel.failure;

/** Tells a rank whose JVM has paused, as for a garbage collection, from one that is suspended or cut off. */
public interface Vitals {
    enum State {
        /** Only its JVM has paused, so its silence does not count. */
        RUNNING,
        /** This kernel says that it has not run at all, so no witness is needed. */
        SUSPENDED,
        UNKNOWN
    }

    /**
     * Looks at a silent rank. It is called at intervals while the silence lasts, and may need a few calls to find out.
     * It runs under the lock, and does not wait.
     */
    State stateOf(int rank);
}
