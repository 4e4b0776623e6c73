package dev.oriel.progress;

import dev.oriel.transport.Transport;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/**
 * The thread that drives progress while no caller does, blocked in one transport's kernel wait. While callers poll it
 * only naps, unarmed, so that their traffic wakes no one.
 */
final class Agent {

    private static final long NAP_NANOS = 1_000_000;
    private static final int YIELDS_BEFORE_NAP = 100;

    private final Engine engine;
    private final Transport transport;
    private final boolean keepsTime;
    private final long tickNanos;
    private volatile @Nullable Thread thread;
    private volatile boolean blocked;
    private long nextTickNanos;
    private int fruitlessRounds;
    private volatile boolean closed;

    Agent(Engine engine, Transport transport, boolean keepsTime) {
        this.engine = engine;
        this.transport = transport;
        this.keepsTime = keepsTime;
        tickNanos = engine.tickNanos();
    }

    void start() {
        nextTickNanos = engine.scheduler().nanoTime() + tickNanos;
        thread = engine.scheduler().startAgent("oriel-agent-" + engine.rank(), this::run);
    }

    void rouse() {
        if (blocked) {
            blocked = false;
            transport.wake();
        }
    }

    void endNap() {
        Thread running = thread;
        if (!blocked && running != null) {
            engine.scheduler().unpark(running);
        }
    }

    void wake() {
        Thread running = thread;
        if (running != null) {
            transport.wake();
            engine.scheduler().unpark(running);
        }
    }

    /** Called without the lock, once the engine has halted. */
    void stop() {
        Thread running = thread;
        if (running != null) {
            engine.scheduler().join(running);
        }
        closeTransport();
    }

    private void closeTransport() {
        engine.lock();
        try {
            if (!closed) {
                if (engine.error == null) {
                    transport.close();
                } else {
                    transport.abandon();
                }
                closed = true;
            }
        } catch (Error e) {
            engine.error = e;
            throw e;
        } finally {
            engine.unlock();
        }
    }

    private void run() {
        Scheduler scheduler = engine.scheduler();
        int seenPolls = 0;
        while (!engine.isStopped()) {
            // The JDK interrupts a thread that is using an arena as it closes, and a set flag ends every sleep.
            var _ = Thread.interrupted();
            int polls = engine.waits().callerPolls();
            boolean callersPoll = polls != seenPolls
                    && engine.error == null
                    && !engine.waits().hasSleepers();
            seenPolls = polls;
            try {
                long untilTick = keepsTime ? nextTickNanos - scheduler.nanoTime() : 10 * tickNanos;
                if (untilTick <= 0) {
                    tick();
                }
                if (callersPoll) {
                    scheduler.park(NAP_NANOS);
                } else {
                    serve(untilTick <= 0 ? tickNanos : untilTick);
                }
            } catch (RuntimeException e) {
                engine.log(Level.ERROR, "failed to make progress, and tries again", e);
                scheduler.park(tickNanos);
            } catch (Error e) {
                // Under the lock it has been noted, and the next round leaves the job. Elsewhere it changed nothing.
                scheduler.park(NAP_NANOS);
            }
        }
        closeOnceThereIsHeap();
    }

    /** The closing is how other ranks learn of this one's end, if it had no heap to tell them. */
    private void closeOnceThereIsHeap() {
        do {
            try {
                closeTransport();
            } catch (OutOfMemoryError e) {
                engine.scheduler().park(tickNanos);
            }
        } while (!closed && !engine.isStopping());
    }

    private void tick() {
        nextTickNanos = engine.scheduler().nanoTime() + tickNanos;
        engine.lock();
        try {
            if (!engine.isStopped()) {
                engine.tick();
                engine.advance();
            }
        } catch (Error e) {
            engine.error = e;
            throw e;
        } finally {
            engine.unlock();
        }
    }

    private void serve(long timeoutNanos) {
        boolean armed;
        engine.lock();
        try {
            if (engine.advance() > 0 || engine.isStopped()) {
                fruitlessRounds = 0;
                return;
            }
            armed = !engine.channels().hasLoopbackTraffic() && transport.arm() && !engine.retryTasks();
            blocked = armed;
            timeoutNanos = keepsTime && engine.watchesMemory() ? Math.min(timeoutNanos, NAP_NANOS) : timeoutNanos;
        } catch (Error e) {
            engine.error = e;
            throw e;
        } finally {
            engine.unlock();
        }
        if (armed) {
            transport.await(timeoutNanos);
            blocked = false;
        } else if (fruitlessRounds++ < YIELDS_BEFORE_NAP) {
            engine.scheduler().yieldNow();
        } else {
            engine.scheduler().park(NAP_NANOS);
        }
    }
}
