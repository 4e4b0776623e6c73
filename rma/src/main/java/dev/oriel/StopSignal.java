package dev.oriel;

import org.jspecify.annotations.Nullable;
import sun.misc.Signal;
import sun.misc.SignalHandler;

/** Notes SIGTERM in place of ending the process, from the first time that a program asks for it. */
final class StopSignal {
    private static final Signal TERM = new Signal("TERM");

    private static volatile @Nullable SignalHandler replaced;
    private static volatile boolean arrived;
    private static int localJobs;

    private StopSignal() {}

    static boolean hasArrived() {
        if (replaced == null) {
            listen();
        }
        return arrived;
    }

    /** Ranks that are threads borrow the process, which gets its signal back when their job ends. */
    static void lendTo(Runnable localJob) {
        boolean wasListening = beginLocalJob();
        try {
            localJob.run();
        } finally {
            endLocalJob(wasListening);
        }
    }

    private static synchronized void listen() {
        if (replaced == null) {
            replaced = Signal.handle(TERM, _ -> arrived = true);
        }
    }

    /** Tells whether the process itself was listening already. */
    private static synchronized boolean beginLocalJob() {
        return localJobs++ == 0 && replaced != null;
    }

    private static synchronized void endLocalJob(boolean wasListening) {
        SignalHandler own = replaced;
        if (--localJobs == 0 && !wasListening && own != null) {
            Signal.handle(TERM, own);
            replaced = null;
            arrived = false;
        }
    }
}
