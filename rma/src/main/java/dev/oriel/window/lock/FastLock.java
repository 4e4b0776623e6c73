package dev.oriel.window.lock;

import static dev.oriel.window.lock.LockWords.FAST_HOLDER;

import dev.oriel.group.Context;
import dev.oriel.window.path.Target;
import java.lang.invoke.VarHandle;

/**
 * The exclusive lock of a target on this host, while no one else wants it: one atomic instruction each way, and no
 * engine lock. It is enabled after an ordinary lock of that target, by setting the gate to {@link Target#FAST_LOCK}.
 * Whatever shuts the gate disables it again.
 *
 * <p>A thread that locks first claims the word and then reads the gate. A thread that begins a fence or a start first
 * shuts the gate and then reads the word. So if they race, one of them sees the other.
 */
final class FastLock {
    final Target target;
    boolean isListed;

    private final Context context;
    private final LockQueue queue;
    private final LockWords words;
    private final long claim;

    FastLock(Context context, Target target, LockQueue queue) {
        this.context = context;
        this.target = target;
        this.queue = queue;
        words = queue.words;
        claim = context.self() + 1L;
    }

    /** Needs no engine lock. */
    boolean tryLock() {
        if (!target.hasFastLockGate()
                || words.hasQueuedRival(true)
                || !words.words().compareAndSet(FAST_HOLDER, 0, claim)) {
            return false;
        }
        if (!words.hasQueuedRival(true) && words.nicRival(true) == LockWords.NO_ONE && target.hasFastLockGate()) {
            target.isFastLocked = true;
            return true;
        }
        unlockAndWake();
        return false;
    }

    /** Needs no engine lock. If others wait or the gate was shut, it returns false: call {@link #wakeWaiters} then. */
    boolean unlock() {
        target.isFastLocked = false;
        try {
            words.words().compareAndSet(FAST_HOLDER, claim, 0);
            return !words.hasQueuedRival(true) && target.hasFastLockGate();
        } catch (IllegalStateException closedOrStopped) {
            return false;
        }
    }

    /** Needs no engine lock. */
    void unlockAndWake() {
        if (!unlock()) {
            context.engine().runLocked(this::wakeWaiters);
        }
    }

    void wakeWaiters() {
        if (!context.isClosed() && !context.engine().isHalted()) {
            queue.wakeWaiters();
        }
    }

    /** Disables the fast lock. Returns false if a thread of this rank holds it. */
    boolean tryDisable() {
        if (target.hasFastLockGate()) {
            target.shutGate();
        }
        VarHandle.fullFence();
        return words.fastHolder() != context.self();
    }
}
