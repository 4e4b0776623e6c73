package dev.oriel.progress;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The mutex around a rank's state, reentrant and for short sections. It costs one atomic instruction where the JDK's
 * cost two, allocates nothing when contended, and lets a polling holder see that someone wants it.
 */
final class EngineLock {
    private static final int SPINS = 64;
    private static final int YIELDS = 64;
    private static final int MAX_SLEEPERS = 64;
    private static final long FIRST_NAP_NANOS = 50_000;
    private static final long LONG_NAP_NANOS = 1_000_000;
    private static final long ABANDONED_AFTER_NANOS = 2_000_000_000;
    private static final VarHandle OWNER;

    static {
        try {
            OWNER = MethodHandles.lookup().findVarHandle(EngineLock.class, "owner", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("EngineLock.owner", e);
        }
    }

    private final Engine engine;
    private final Scheduler scheduler;
    private final AtomicInteger contenders = new AtomicInteger();
    private final AtomicReferenceArray<@Nullable Thread> sleepers = new AtomicReferenceArray<>(MAX_SLEEPERS);
    /** One bit for each place in {@link #sleepers} whose thread has yet to be woken. */
    private final AtomicLong asleep = new AtomicLong();

    private long owner;
    private int reentries;
    private int lastWoken;

    EngineLock(Engine engine) {
        this.engine = engine;
        scheduler = engine.scheduler();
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
        // An overflowing stack may have kept a wait from taking the lock again.
        if (owner != Thread.currentThread().threadId()) {
            return;
        }
        if (reentries > 0) {
            reentries--;
            return;
        }
        OWNER.setRelease(this, 0L);
        if (asleep.get() != 0) {
            wakeOne();
        }
    }

    boolean isContended() {
        return contenders.get() > 0;
    }

    /** Lets go however often the lock was taken, and returns what {@link #resume} needs. */
    int suspend() {
        int held = reentries;
        reentries = 0;
        unlock();
        return held;
    }

    void resume(int held) {
        lock();
        reentries = held;
        engine.leaveIfInDoubt();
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
        int naps = 0;
        for (long round = 0; !isFree() || !OWNER.compareAndSet(this, 0L, caller); round++) {
            if (round < SPINS) {
                Thread.onSpinWait();
            } else if (round < SPINS + YIELDS || Thread.currentThread().isInterrupted()) {
                scheduler.yieldNow();
            } else if (engine.error == null) {
                sleep();
            } else if (++naps < ABANDONED_AFTER_NANOS / LONG_NAP_NANOS) {
                scheduler.park(LONG_NAP_NANOS);
            } else if (OWNER.compareAndSet(this, owner, caller)) {
                // Its holder had too little stack left even to let go.
                reentries = 0;
                break;
            }
        }
        contenders.decrementAndGet();
    }

    private void sleep() {
        int place = 0;
        while (place < MAX_SLEEPERS && !sleepers.compareAndSet(place, null, Thread.currentThread())) {
            place++;
        }
        if (place == MAX_SLEEPERS) {
            scheduler.park(LONG_NAP_NANOS);
            return;
        }
        long bit = 1L << place;
        asleep.accumulateAndGet(bit, (bits, own) -> bits | own);
        // A release has no fence, so one that is under way may miss the bit. Any after the first nap sees it.
        for (long nanos = FIRST_NAP_NANOS;
                !isFree()
                        && (asleep.get() & bit) != 0
                        && engine.error == null
                        && !Thread.currentThread().isInterrupted();
                nanos = Wait.SLEEP_NANOS) {
            scheduler.park(nanos);
        }
        asleep.accumulateAndGet(bit, (bits, own) -> bits & ~own);
        sleepers.set(place, null);
    }

    /** Takes the sleepers in turn. The one that is woken will take the lock, and so wake the next. */
    private void wakeOne() {
        for (long bits; (bits = asleep.get()) != 0; ) {
            int from = lastWoken + 1;
            int place = (from + Long.numberOfTrailingZeros(Long.rotateRight(bits, from))) % MAX_SLEEPERS;
            Thread sleeper = asleep.compareAndSet(bits, bits & ~(1L << place)) ? sleepers.get(place) : null;
            if (sleeper != null) {
                lastWoken = place;
                scheduler.unpark(sleeper);
                return;
            }
        }
    }

    private boolean isFree() {
        return (long) OWNER.getVolatile(this) == 0;
    }
}
