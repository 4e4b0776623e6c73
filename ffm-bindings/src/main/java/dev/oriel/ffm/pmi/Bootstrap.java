package dev.oriel.ffm.pmi;

import java.util.function.IntFunction;

/** How the ranks of a job find each other before they have any link. */
public interface Bootstrap {
    int rank();

    int size();

    /**
     * Publishes some bytes and waits for all ranks to do so. All call this equally often, and only at start-up. The
     * result fetches one rank's bytes from the launcher, on any thread, until {@link #finish}.
     *
     * @throws LauncherException if the launcher fails. The result throws it too
     */
    IntFunction<byte[]> exchange(byte[] contribution);

    /** Tells the launcher that this rank is done. Waits for no other rank. */
    void finish();

    /** Tells the launcher of a lost rank, without waiting. Returns false if this launcher takes no such reports. */
    default boolean reportLoss(Loss loss) {
        return false;
    }

    /** Ends the whole job. In a process of its own, it does not return. */
    void abort(int exitStatus);
}
