package dev.oriel.ffm.pmi;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.oriel.ffm.libc.ThisProcess;
import java.time.Duration;
import java.util.Optional;

/**
 * A rank's end of the pipe to the watchdog that {@code oriel exec} starts beside it, which ends a suspended or stuck
 * rank even where no survivor can reach it.
 *
 * <p>Each line has three parts: after how many seconds without another line to kill the rank, or 0 for never; 1 if
 * seconds in which the rank uses the CPU do not count, else 0; and what to print then.
 */
public final class Watchdog {
    /** The system property that holds the pipe's descriptor. */
    public static final String DESCRIPTOR = "dev.oriel.launcher.watchdog";

    private static final int NONE = -1;
    private static final long FEEDING_NANOS = 500_000_000;

    /** Lets the other ranks reach their verdict first, and a rank that has heard it print its exception. */
    private static final long MARGIN_SECONDS = 5;

    private static final byte[] NEVER = line(0, false, "");

    private final byte[] patience;
    private final byte[] soon;
    private int pipe;
    private long fedNanos = System.nanoTime() - FEEDING_NANOS;

    /** @param failureTimeout the silence after which other ranks take this one for dead, if they ever do */
    public Watchdog(int rank, Optional<Duration> failureTimeout) {
        pipe = failureTimeout.isPresent() ? Integer.getInteger(DESCRIPTOR, NONE) : NONE;
        long timeoutSeconds = failureTimeout.orElse(Duration.ZERO).toSeconds();
        long seconds = timeoutSeconds + timeoutSeconds / 10 + MARGIN_SECONDS;
        String killing = "oriel: killing rank " + rank + ": ";
        patience = line(
                seconds,
                true,
                killing + "it was silent and used no CPU time for " + seconds
                        + " s; if it was only suspended, raise ORIEL_FAILURE_TIMEOUT");
        soon = line(
                MARGIN_SECONDS,
                false,
                killing + "it was declared dead, and has not ended within " + MARGIN_SECONDS + " s");
    }

    public static boolean isPresent() {
        return Integer.getInteger(DESCRIPTOR) != null;
    }

    /** Tells the watchdog that this rank lives. It is called on the tick that sends the heartbeats. */
    public synchronized void feed() {
        if (pipe != NONE && System.nanoTime() - fedNanos >= FEEDING_NANOS) {
            fedNanos = System.nanoTime();
            ThisProcess.offer(pipe, patience);
        }
    }

    /** Has this rank killed in a few seconds, since it was declared dead. */
    public void expire() {
        sayLast(soon);
    }

    /** From now on, the watchdog ignores this rank's silence. */
    public void close() {
        sayLast(NEVER);
    }

    private synchronized void sayLast(byte[] line) {
        if (pipe != NONE) {
            ThisProcess.offer(pipe, line);
            pipe = NONE;
        }
    }

    private static byte[] line(long seconds, boolean sparesARunningRank, String why) {
        return (seconds + (sparesARunningRank ? " 1 " : " 0 ") + why + "\n").getBytes(US_ASCII);
    }
}
