package dev.oriel.ffm.jdk;

import org.jspecify.annotations.Nullable;
import sun.misc.Signal;
import sun.misc.SignalHandler;

/**
 * Records SIGTERM instead of letting it end the process, from the first time that a program asks about it.
 *
 * <p>Java promises no way to handle a signal. A shutdown hook will not do, since the JVM is already exiting when it
 * runs. So {@link Handler} uses {@code sun.misc}, and is loaded only on that first call. Without it, only that call
 * fails. The conformance suite's {@code StopSignalTest} checks both cases.
 */
public final class StopSignal {
    private static volatile @Nullable Handler handler;
    private static int localJobs;
    private static boolean installedBeforeLocalJobs;

    private StopSignal() {}

    public static boolean hasArrived() {
        Handler installed = handler;
        return (installed == null ? install() : installed).arrived;
    }

    /** Runs a job whose ranks are threads. Once all such jobs have ended, SIGTERM does what it did before them. */
    public static void restoreAfter(Runnable localJob) {
        beginLocalJob();
        try {
            localJob.run();
        } finally {
            endLocalJob();
        }
    }

    private static synchronized Handler install() {
        Handler installed = handler;
        if (installed == null) {
            try {
                installed = new Handler();
            } catch (LinkageError | IllegalArgumentException e) {
                throw new UnsupportedOperationException(
                        "stopRequested cannot handle SIGTERM in this JVM. Start java with --add-modules jdk.unsupported,"
                                + " and without -Xrs",
                        e);
            }
            handler = installed;
        }
        return installed;
    }

    private static synchronized void beginLocalJob() {
        if (localJobs++ == 0) {
            installedBeforeLocalJobs = handler != null;
        }
    }

    private static synchronized void endLocalJob() {
        Handler installed = handler;
        if (--localJobs == 0 && !installedBeforeLocalJobs && installed != null) {
            installed.remove();
            handler = null;
        }
    }

    private static final class Handler {
        private final Signal term = new Signal("TERM");
        private final SignalHandler previous;
        private volatile boolean arrived;

        Handler() {
            previous = Signal.handle(term, _ -> arrived = true);
        }

        void remove() {
            Signal.handle(term, previous);
        }
    }
}
