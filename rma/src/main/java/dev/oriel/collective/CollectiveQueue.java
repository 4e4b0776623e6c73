package dev.oriel.collective;

import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A communicator's asynchronous collectives, which one helper thread runs in the order of their calls. So they need no
 * algorithms of their own. Callers hold the lock.
 */
public final class CollectiveQueue {
    private static final long IDLE_NANOS = 1_000_000_000;

    private final Context context;
    private final Engine engine;
    /** The one that is running stays at the head. */
    private final Queue<CollectiveRequest> waiting = new ArrayDeque<>();

    private @Nullable Thread helper;
    private long lastRunNanos;

    public CollectiveQueue(Context context) {
        this.context = context;
        engine = context.engine();
    }

    void add(CollectiveRequest request) {
        if (helper == null) {
            helper = engine.helpers().start("collectives", this::serve);
        }
        waiting.add(request);
        wakeHelper();
    }

    /** Waits for the earlier asynchronous collectives, so that a blocking one runs in its turn. */
    public void awaitEmpty() {
        if (!waiting.isEmpty()) {
            try (Wait wait = context.await("an asynchronous collective", -1)) {
                while (!waiting.isEmpty()) {
                    wait.pause();
                }
            }
        }
    }

    /** Lets the helper see new work, or that the communicator has closed. */
    public void wakeHelper() {
        if (helper != null) {
            engine.scheduler().unpark(helper);
        }
    }

    private void serve() {
        while (true) {
            try {
                if (!engine.locked(this::runAll)) {
                    return;
                }
                engine.scheduler().park(IDLE_NANOS);
            } catch (Error noted) {
                // The next thread to take the lock stops the rank, and then each request fails with that cause.
                engine.scheduler().yieldNow();
            }
        }
    }

    /** Returns whether the helper stays for more. */
    private boolean runAll() {
        while (!waiting.isEmpty()) {
            waiting.element().run();
            waiting.remove();
            engine.wakeSleepers();
            lastRunNanos = engine.scheduler().nanoTime();
        }
        if (context.isClosed() || engine.isHalted() || engine.scheduler().nanoTime() - lastRunNanos >= IDLE_NANOS) {
            helper = null;
        }
        return helper != null;
    }
}
