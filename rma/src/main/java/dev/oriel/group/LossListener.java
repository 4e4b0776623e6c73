package dev.oriel.group;

/** Told once of each rank that the job has lost, which may be this one. It runs under the lock. */
public interface LossListener {
    /** @param mustEnd whether others declared the rank dead while it may still run */
    void onLoss(int rank, String cause, boolean mustEnd);

    /** Whether the process of a rank on this host has ended, or has let go of everything. */
    boolean hasEnded(int rank);
}
