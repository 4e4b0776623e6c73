package dev.oriel.launcher;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** Decides when a job is over and what its exit status is. */
final class Outcome {
    /** The JDK, like a shell, reports a process that a signal ended as this plus the signal. */
    static final int SIGNALLED = 128;

    private static final int LAST_SIGNAL = 64;

    /** The job's exit status, and a message to print after the ranks' output, or an empty one. */
    record Result(int status, String reason) {}

    private final boolean survive;
    private int running;
    private boolean anySurvivor;
    private @Nullable Result firstDeath;
    private @Nullable Result firstFailure;
    private @Nullable Result result;

    Outcome(int ranks, boolean survive) {
        this.running = ranks;
        this.survive = survive;
    }

    static String describe(int rank, int status) {
        return isSignal(status)
                ? "rank " + rank + " ended with status " + status + " (signal " + (status - SIGNALLED) + ")"
                : "rank " + rank + " exited with status " + status;
    }

    static boolean isSignal(int status) {
        return status > SIGNALLED && status <= SIGNALLED + LAST_SIGNAL;
    }

    /**
     * Takes note of a rank's exit.
     *
     * @param hasFinished whether the rank had closed its world, and was not lost before
     */
    synchronized void onExit(int status, boolean hasFinished) {
        boolean isDeath = survive && status != 0 && (!hasFinished || isSignal(status));
        Result own = new Result(status, "");
        anySurvivor |= !isDeath;
        if (isDeath && firstDeath == null) {
            firstDeath = own;
        } else if (!isDeath && status != 0 && firstFailure == null) {
            firstFailure = own;
        }
        running--;
        if (firstFailure != null && (!survive || running == 0)) {
            end(firstFailure);
        } else if (running == 0) {
            end(anySurvivor ? new Result(0, "") : requireNonNull(firstDeath));
        }
    }

    /** Ends the job with this result, unless it has ended already. */
    synchronized void end(Result proposed) {
        if (result == null) {
            result = proposed;
            notifyAll();
        }
    }

    synchronized boolean isOver() {
        return result != null;
    }

    synchronized Result await() throws InterruptedException {
        while (result == null) {
            wait();
        }
        return result;
    }
}
