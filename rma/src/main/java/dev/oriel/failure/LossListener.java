package dev.oriel.failure;

/** Told once of each rank that the job has lost, which may be this one. It runs under the lock. */
public interface LossListener {
    /** @param mustEnd whether others declared the rank dead while it may still run */
    void onLoss(int rank, String cause, boolean mustEnd);

    /** Whether a rank on this host has lost all access to shared memory, because it has shut down or ended. */
    boolean hasEnded(int rank);
}
