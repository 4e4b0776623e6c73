package dev.oriel.progress;

import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The mutex around a rank's state, reentrant and for short sections. It costs one atomic instruction where the JDK's
 * cost two, allocates nothing when contended, and lets a polling holder see that someone wants it.
 *
 * <p>A holder whose stack has overflowed may have no room to unlock. So the failure of its outermost {@link Section}
 * frees the lock as well. Nothing else takes the lock from a thread.
 */
final class EngineLock {
    private static final VarHandle OWNER = ConstantBootstraps.fieldVarHandle(
            MethodHandles.lookup(), "owner", VarHandle.class, EngineLock.class, long.class);

    /** The section that a nested call gets, which unlocks nothing. It also keeps the rank's first failure. */
    final Section inner = new Section(0);

    private final ThreadLocal<Section> sections =
            ThreadLocal.withInitial(() -> new Section(Thread.currentThread().threadId()));

    private final AtomicInteger contenders = new AtomicInteger();
    private final Scheduler scheduler;

    private volatile long owner;
    /** The section of the thread that holds the lock, or that held it last. */
    private Section last = inner;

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
            contend(own);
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
    }

    /** Unlocks, however deeply the caller's sections are nested. The caller must call {@link #lock} afterwards. */
    void suspend() {
        Section own = last;
        if (own.threadId == Thread.currentThread().threadId()) {
            unlock(own);
        }
    }

    boolean isContended() {
        return contenders.get() > 0;
    }

    /** Any thread may call this. It calls no other method, so a stack overflow cannot leave it half done. */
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

    private void contend(Section own) {
        // No call may follow the one that takes the lock, since it could overflow the stack.
        do {
            contenders.incrementAndGet();
            try {
                for (own.backoff.reset(); !isFree(); ) {
                    scheduler.idle(own.backoff);
                }
            } finally {
                contenders.decrementAndGet();
            }
        } while (!OWNER.compareAndSet(this, 0L, own.threadId));
    }

    private boolean isFree() {
        if (last.failure != null) {
            freeAfterFailure(last);
        }
        return owner == 0;
    }
}
