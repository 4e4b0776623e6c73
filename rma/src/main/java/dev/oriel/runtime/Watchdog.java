package dev.oriel.runtime;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.oriel.ffm.libc.ThisProcess;
import java.time.Duration;
import java.util.Optional;

/**
 * A rank's end of the pipe to the watchdog that {@code oriel exec} starts beside it. Each line says after how many
 * seconds without another the watchdog is to kill the rank, and 0 stands for never. A rank that is stopped or stuck is
 * thus ended even where no survivor can reach it.
 */
public final class Watchdog {
    /** The system property that holds the pipe's descriptor. */
    public static final String DESCRIPTOR = "dev.oriel.launcher.watchdog";

    private static final int NONE = -1;
    private static final long FEEDING_NANOS = 500_000_000;

    /** Lets the other ranks reach their verdict first, and a rank that has heard it print its exception. */
    private static final long MARGIN_SECONDS = 5;

    private static final byte[] NEVER = line(0);
    private static final byte[] SOON = line(MARGIN_SECONDS);

    private final byte[] patience;
    private int pipe;
    private long fedNanos = System.nanoTime() - FEEDING_NANOS;

    /** @param failureTimeout the silence after which other ranks take this one for dead, if they ever do */
    Watchdog(Optional<Duration> failureTimeout) {
        pipe = failureTimeout.isPresent() ? Integer.getInteger(DESCRIPTOR, NONE) : NONE;
        long seconds = failureTimeout.orElse(Duration.ZERO).toSeconds();
        patience = line(seconds + seconds / 10 + MARGIN_SECONDS);
    }

    /** Belongs on the tick that sends the heartbeats. */
    synchronized void feed() {
        if (pipe != NONE && System.nanoTime() - fedNanos >= FEEDING_NANOS) {
            fedNanos = System.nanoTime();
            ThisProcess.offer(pipe, patience);
        }
    }

    void expire() {
        sayLast(SOON);
    }

    void close() {
        sayLast(NEVER);
    }

    private synchronized void sayLast(byte[] line) {
        if (pipe != NONE) {
            ThisProcess.offer(pipe, line);
            pipe = NONE;
        }
    }

    private static byte[] line(long seconds) {
        return (seconds + "\n").getBytes(US_ASCII);
    }
}
