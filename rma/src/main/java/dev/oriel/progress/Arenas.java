package dev.oriel.progress;

import dev.oriel.OutOfResourcesException;

/**
 * Closing a shared arena waits until every thread of the JVM has reached a safepoint. A rank that waited for that under
 * its engine's lock would neither serve others nor send heartbeats.
 */
public final class Arenas {
    private Arenas() {}

    /** Leaves the closing to a helper thread. The caller holds the lock, and does it itself if there can be no helper. */
    public static void closeInBackground(Engine engine, Runnable closing) {
        if (engine.isStopped()) {
            closing.run();
            return;
        }
        try {
            var _ = engine.helpers().start("unmapping", closing);
        } catch (OutOfResourcesException noThread) {
            closing.run();
        }
    }
}
