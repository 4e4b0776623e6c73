package dev.oriel.bootstrap;

import java.util.List;

/** How the ranks of a job find each other before they have any link. */
public interface Bootstrap {
    int rank();

    int size();

    /** Gives every rank what each one passed, in rank order. All ranks call it equally often, and only at start-up. */
    List<byte[]> allGather(byte[] contribution);

    /** Tells the launcher that this rank is done. Waits for no other rank. */
    void finish();

    /** Tells the launcher of a lost rank, without waiting. Returns false if this launcher takes no such reports. */
    default boolean reportLoss(Loss loss) {
        return false;
    }

    /** Ends the whole job. In a process of its own, it does not return. */
    void abort(int exitStatus);
}
