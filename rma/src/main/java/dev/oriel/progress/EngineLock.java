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
 *
 * <p>A holder whose stack has overflowed may have no room to unlock. So the failure of its outermost {@link Section}
 * frees the lock as well. Nothing else takes the lock from a thread.
 */
final class EngineLock {
    private static final int SPINS = 64;
    private static final int YIELDS = 64;
    private static final int MAX_SLEEPERS = 64;
    private static final long FIRST_NAP_NANOS = 50_000;
    private static final long LONG_NAP_NANOS = 1_000_000;

    private static final VarHandle OWNER;

    static {
        try {
            OWNER = MethodHandles.lookup().findVarHandle(EngineLock.class, "owner", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("EngineLock.owner", e);
        }
    }

    /** Stands for every section that has no lock to give back. It keeps the rank's first failure. */
    final Section inner = new Section(0);

    private final ThreadLocal<Section> sections =
            ThreadLocal.withInitial(() -> new Section(Thread.currentThread().threadId()));
    private final Scheduler scheduler;
    private final AtomicInteger contenders = new AtomicInteger();
    private final AtomicReferenceArray<@Nullable Thread> sleepers = new AtomicReferenceArray<>(MAX_SLEEPERS);
    /** One bit for each place in {@link #sleepers} whose thread has yet to be woken. */
    private final AtomicLong asleep = new AtomicLong();

    private volatile long owner;
    /** The section of the thread that holds the lock, or that held it last. */
    private Section last = inner;

    private int lastWoken;

    EngineLock(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    Section lock() {
        long caller = Thread.currentThread().threadId();
        Section own = last;
        if (own.threadId != caller) {
            own = sections.get();
        }
        if (own.failure != null) {
            freeAfterFailure(own);
        }
        if (owner == caller) {
            return inner;
        }
        if (!OWNER.compareAndSet(this, 0L, caller)) {
            contend(caller);
        }
        if (last != own) {
            last = own;
        }
        return own;
    }

    void unlock(Section section) {
        if (section == inner) {
            return;
        }
        if (section.failure != null) {
            freeAfterFailure(section);
        } else if (owner == section.threadId) {
            try {
                OWNER.setRelease(this, 0L);
            } catch (StackOverflowError e) {
                owner = 0;
            }
        }
        if (asleep.get() != 0) {
            wakeOne();
        }
    }

    /** Unlocks however deeply the caller's sections are nested. {@link #lock} follows. */
    void suspend() {
        Section own = last;
        if (own.threadId == Thread.currentThread().threadId()) {
            unlock(own);
        }
    }

    boolean isContended() {
        return contenders.get() > 0;
    }

    /** Any thread may call this. It makes no call itself, so it cannot be cut short. */
    private synchronized void freeAfterFailure(Section section) {
        if (section != inner && section.failure != null) {
            if (inner.failure == null) {
                inner.failure = section.failure;
            }
            if (owner == section.threadId) {
                owner = 0;
            }
            section.failure = null;
        }
    }

    private void contend(long caller) {
        // No call may follow the one that takes the lock, since it could overflow the stack.
        do {
            contenders.incrementAndGet();
            try {
                awaitFree();
            } finally {
                contenders.decrementAndGet();
            }
        } while (!OWNER.compareAndSet(this, 0L, caller));
    }

    private void awaitFree() {
        for (long round = 0; !isFree(); round++) {
            if (round < SPINS) {
                Thread.onSpinWait();
            } else if (round < SPINS + YIELDS || Thread.currentThread().isInterrupted()) {
                scheduler.yieldNow();
            } else {
                sleep();
            }
        }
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
        if (last.failure != null) {
            freeAfterFailure(last);
        }
        return owner == 0;
    }
}
