package dev.oriel.ffm.pmi;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** How a process ends when its program aborts the job. Shutdown hooks do not run: they might wait for other ranks. */
final class Abort {
    /** Output often says why the job is aborted, and MPICH's mpiexec drops what it has not read by then. */
    private static final Duration OUTPUT_HEAD_START = Duration.ofMillis(100);

    private static final Duration LAUNCHER_PATIENCE = Duration.ofSeconds(5);

    private Abort() {}

    static void alone(int exitStatus) {
        flushOutput();
        Runtime.getRuntime().halt(exitStatus);
    }

    /** Asks the launcher to end the job, and waits for that. It could take an earlier exit for one rank's death. */
    static void through(Runnable requestToLauncher, int exitStatus) {
        flushOutput();
        try {
            pause(OUTPUT_HEAD_START);
            requestToLauncher.run();
            pause(LAUNCHER_PATIENCE);
        } finally {
            alone(exitStatus);
        }
    }

    private static void pause(Duration time) {
        long end = System.nanoTime() + time.toNanos();
        while (end - System.nanoTime() > 0) {
            var _ = Thread.interrupted();
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }

    private static void flushOutput() {
        System.out.flush();
        System.err.flush();
    }
}
