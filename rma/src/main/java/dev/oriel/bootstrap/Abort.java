package dev.oriel.bootstrap;

import java.time.Duration;

/** How a process ends when its program aborts the job. Shutdown hooks do not run: they might wait for other ranks. */
final class Abort {
    private static final Duration LAUNCHER_PATIENCE = Duration.ofSeconds(5);

    private Abort() {}

    static void alone(int exitStatus) {
        flushOutput();
        Runtime.getRuntime().halt(exitStatus);
    }

    /** Leaves the ending to the launcher if it can, which could take an earlier exit for one rank's death. */
    static void through(Runnable requestToLauncher, int exitStatus) {
        flushOutput();
        try {
            requestToLauncher.run();
            Thread.sleep(LAUNCHER_PATIENCE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            alone(exitStatus);
        }
    }

    private static void flushOutput() {
        System.out.flush();
        System.err.flush();
    }
}
