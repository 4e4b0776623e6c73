package dev.oriel.engine;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A reentrant lock for short sections. It costs one atomic instruction where the JDK's cost two, allocates nothing
 * when contended, and lets a polling holder see that someone wants it.
 */
final class EngineLock {
    private static final int SPINS = 64;
    private static final int YIELDS = 64;
    private static final long FIRST_NAP_NANOS = 50_000;
    private static final long LONGEST_NAP_NANOS = 100_000_000;
    private static final VarHandle OWNER;

    static {
        try {
            OWNER = MethodHandles.lookup().findVarHandle(EngineLock.class, "owner", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("EngineLock.owner", e);
        }
    }

    private final Scheduler scheduler;
    private final AtomicInteger contenders = new AtomicInteger();
    private long owner;
    private int reentries;

    EngineLock(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    void lock() {
        long caller = Thread.currentThread().threadId();
        if (owner == caller) {
            reentries++;
        } else if (!OWNER.compareAndSet(this, 0L, caller)) {
            contend(caller);
        }
    }

    void unlock() {
        if (reentries > 0) {
            reentries--;
        } else {
            OWNER.setRelease(this, 0L);
        }
    }

    boolean isContended() {
        return contenders.get() > 0;
    }

    /** Lets go however often the lock was taken, and returns what {@link #resume} needs. */
    int suspend() {
        int held = reentries;
        reentries = 0;
        OWNER.setRelease(this, 0L);
        return held;
    }

    void resume(int held) {
        lock();
        reentries = held;
    }

    void yieldToOthers() {
        int held = suspend();
        try {
            scheduler.yieldNow();
        } finally {
            resume(held);
        }
    }

    private void contend(long caller) {
        contenders.incrementAndGet();
        long napNanos = FIRST_NAP_NANOS;
        for (long round = 0; (long) OWNER.getOpaque(this) != 0 || !OWNER.compareAndSet(this, 0L, caller); round++) {
            if (round < SPINS) {
                Thread.onSpinWait();
            } else if (round < SPINS + YIELDS || Thread.currentThread().isInterrupted()) {
                scheduler.yieldNow();
            } else {
                scheduler.park(napNanos);
                // The holder may be waiting for a CPU, which short naps of many ranks would keep from it for good.
                napNanos = Math.min(napNanos + napNanos / 4, LONGEST_NAP_NANOS);
            }
        }
        contenders.decrementAndGet();
    }
}
