package dev.oriel.progress;

import dev.oriel.transport.Transport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The thread that makes progress while no caller polls. It sleeps in one transport until traffic comes. While callers
 * poll, it takes short naps instead, so that their traffic wakes no one.
 */
final class Agent {

    private static final long NAP_NANOS = 1_000_000;
    private static final int YIELDS_BEFORE_NAP = 100;

    /** What an agent does after a step. */
    private enum Next {
        STEP,
        YIELD,
        NAP,
        SLEEP
    }

    private final Engine engine;
    private final Transport transport;
    private final boolean runsTicks;
    private final long tickNanos;
    // Made beforehand, so that an agent works with a full heap.
    private final Runnable closing = this::closeTransport;
    private final Runnable ticking = this::tick;
    private final Supplier<Next> stepping = this::step;
    private volatile @Nullable Thread thread;
    private volatile boolean blocked;
    private long nextTickNanos;
    private int fruitlessRounds;
    private boolean watchesMemory;
    private volatile boolean closed;

    Agent(Engine engine, Transport transport, boolean runsTicks) {
        this.engine = engine;
        this.transport = transport;
        this.runsTicks = runsTicks;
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
        engine.runLocked(closing);
    }

    private void closeTransport() {
        if (!closed && engine.hasFailed()) {
            transport.abandon();
        } else if (!closed) {
            transport.close();
        }
        closed = true;
    }

    private void run() {
        Scheduler scheduler = engine.scheduler();
        int seenPolls = 0;
        while (!engine.isHalted()) {
            // The JDK interrupts a thread that is using an arena as it closes, and a set flag ends every sleep.
            var _ = Thread.interrupted();
            int polls = engine.waits().callerPolls();
            boolean callersPoll =
                    polls != seenPolls && !engine.hasFailed() && !engine.waits().hasSleepers();
            seenPolls = polls;
            try {
                long untilTick = runsTicks ? nextTickNanos - scheduler.nanoTime() : 10 * tickNanos;
                if (untilTick <= 0) {
                    engine.runLocked(ticking);
                }
                if (callersPoll) {
                    scheduler.park(NAP_NANOS);
                } else {
                    serve(untilTick <= 0 ? tickNanos : untilTick);
                }
            } catch (RuntimeException bug) {
                engine.noteFailure(bug);
                scheduler.park(NAP_NANOS);
            } catch (Error e) {
                // Inside a section it was recorded, and will stop the rank. Outside one, it has changed nothing.
                scheduler.park(NAP_NANOS);
            }
        }
        closeOnceThereIsHeap();
    }

    /** A rank that had no heap to announce its stop is only known to be dead once its transports close. */
    private void closeOnceThereIsHeap() {
        do {
            try {
                engine.runLocked(closing);
            } catch (OutOfMemoryError e) {
                engine.scheduler().park(tickNanos);
            }
        } while (!closed && !engine.isShuttingDown());
    }

    private void tick() {
        nextTickNanos = engine.scheduler().nanoTime() + tickNanos;
        if (!engine.isHalted()) {
            engine.tick();
            engine.advance();
        }
    }

    private void serve(long timeoutNanos) {
        switch (engine.locked(stepping)) {
            case STEP -> {}
            case YIELD -> engine.scheduler().yieldNow();
            case NAP -> engine.scheduler().park(NAP_NANOS);
            case SLEEP -> {
                transport.await(watchesMemory ? Math.min(timeoutNanos, NAP_NANOS) : timeoutNanos);
                blocked = false;
            }
        }
    }

    private Next step() {
        if (engine.advance() > 0 || engine.isHalted()) {
            fruitlessRounds = 0;
            return Next.STEP;
        }
        boolean armed = !engine.channels().hasLoopbackTraffic() && transport.arm() && !engine.retryTasks();
        blocked = armed;
        watchesMemory = runsTicks && engine.watchesMemory();
        return armed ? Next.SLEEP : fruitlessRounds++ < YIELDS_BEFORE_NAP ? Next.YIELD : Next.NAP;
    }
}
