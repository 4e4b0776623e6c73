package dev.oriel.conformance.failure.sweep;

import dev.oriel.conformance.failure.sweep.Strike.Fault;
import dev.oriel.conformance.failure.sweep.Strike.Moment;
import dev.oriel.progress.Wait;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Times one strike. It lives on the struck rank, and has a thread that watches that rank's own. */
final class Striker {
    private static final long PAUSE_NANOS = 30_000;

    /** Lets a waiting rank notice the strike before the others come and end its wait. */
    private static final long NOTICE_NANOS = 500_000;

    private final Trial trial;
    private final Runnable blow;
    private final Thread victim = Thread.currentThread();
    private final AtomicBoolean hasStruck = new AtomicBoolean();
    private final CompletableFuture<Void> watched = new CompletableFuture<>();
    private volatile boolean isBlocked;
    private volatile boolean isOver;

    Striker(Trial trial, Runnable blow) {
        this.trial = trial;
        this.blow = blow;
    }

    /** Runs just before the call, which takes about {@code usualNanos} when nothing disturbs it. */
    void begin(int peers, long usualNanos) {
        if (trial.strike.moment == Moment.BEFORE) {
            watched.complete(null);
            trial.release.countDown();
            pauseUntil(() -> trial.begun.size() == peers);
            Thread peer = trial.begun.element();
            pauseUntil(() -> !trial.call.needsPeers() || peer.getState() == Thread.State.WAITING || waits(peer));
            strike();
            return;
        }
        Thread.ofPlatform().daemon().name("striker").start(() -> {
            try {
                watch(usualNanos);
                watched.complete(null);
            } catch (Throwable failure) {
                watched.completeExceptionally(failure);
            } finally {
                trial.release.countDown();
            }
        });
    }

    void reach(Moment moment) {
        if (trial.strike.moment == moment) {
            strike();
        }
    }

    /** Tells that the rank is about to wait outside Oriel. */
    void block() {
        isBlocked = true;
    }

    /** Runs after the call. On return no more strikes come. */
    void end() {
        isOver = true;
        watched.join();
    }

    /** A call that has been seen to wait is past its checks, so it cannot count as one that was refused. */
    private void watch(long usualNanos) {
        Moment moment = trial.strike.moment;
        if (trial.call.needsPeers() || moment != Moment.MOVING) {
            pauseUntil(() -> isOver || isBlocked || waits(victim));
        }
        if (moment == Moment.WAITING) {
            strike();
            LockSupport.parkNanos(isOver ? 0 : NOTICE_NANOS);
        } else if (moment == Moment.MOVING) {
            trial.release.countDown();
            boolean repeats = trial.strike.fault == Fault.INTERRUPT;
            LockSupport.parkNanos(repeats ? 0 : (long) (trial.delay * usualNanos));
            do {
                blow.run();
                LockSupport.parkNanos(PAUSE_NANOS);
            } while (repeats && !isOver);
        }
    }

    private void strike() {
        if (!hasStruck.getAndSet(true)) {
            blow.run();
        }
    }

    private static boolean waits(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(Wait.class.getName()));
    }

    private static void pauseUntil(BooleanSupplier condition) {
        do {
            LockSupport.parkNanos(PAUSE_NANOS);
        } while (!condition.getAsBoolean());
    }
}
