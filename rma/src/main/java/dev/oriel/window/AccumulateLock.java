package dev.oriel.window;

import static dev.oriel.window.ControlBlock.ACCUMULATE_LOCK;

import dev.oriel.group.Context;
import dev.oriel.progress.Wait;

/** Makes accumulates on one target atomic. It names its holder, so that it can be taken from a dead one. */
record AccumulateLock(ControlBlock control, Context context, long holder) {
    /** The most that is accumulated at a time, so that no one waits long. */
    static final int MAX_CHUNK_BYTES = 64 * 1024;

    private static final int SPINS = 200;
    private static final long FREE = 0;

    AccumulateLock(ControlBlock control, Context context) {
        this(control, context, context.self() + 1L);
    }

    /** Needs no engine lock. */
    void acquire(int target) {
        if (!control.compareAndSet(ACCUMULATE_LOCK, FREE, holder)) {
            contend(target);
        }
    }

    boolean tryAcquire() {
        long current = control.get(ACCUMULATE_LOCK);
        return (current == FREE || context.isDead((int) current - 1))
                && control.compareAndSet(ACCUMULATE_LOCK, current, holder);
    }

    void release() {
        control.set(ACCUMULATE_LOCK, FREE);
    }

    private void contend(int target) {
        for (int spin = 0; spin < SPINS; spin++) {
            Thread.onSpinWait();
            if (control.get(ACCUMULATE_LOCK) == FREE && control.compareAndSet(ACCUMULATE_LOCK, FREE, holder)) {
                return;
            }
        }
        context.engine().lock();
        try (Wait wait = context.await("another accumulate to end", target)) {
            while (!tryAcquire()) {
                context.requireAlive(target, "accumulate");
                wait.pauseBriefly();
            }
        } finally {
            context.engine().unlock();
        }
    }
}
