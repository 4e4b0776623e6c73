package dev.oriel.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.LongConsumer;

/** Threads and a clock that are a function of one seed. One thread runs at a time, until it yields or parks. */
final class SimulatedThreads {
    static final long NEVER = Long.MAX_VALUE / 2;
    private static final long TURN_NANOS = 1_000;

    private static final class Fiber {
        final Semaphore turn = new Semaphore(0);
        final int rank;
        Thread thread;
        long wakeNanos;
        boolean permit;
        boolean parked;
        int fruitlessNaps;

        Fiber(int rank) {
            this.rank = rank;
        }
    }

    private final SplittableRandom random;
    private final List<Fiber> fibers = new ArrayList<>();
    private final long[] frozenUntil;
    private final CompletableFuture<Void> outcome = new CompletableFuture<>();
    private final LongConsumer onTime;
    private Fiber current;
    private long now;

    /** The listener is told each time before the clock moves to it, and may freeze, thaw and wake. */
    SimulatedThreads(SplittableRandom random, int ranks, LongConsumer onTime) {
        this.random = random;
        this.onTime = onTime;
        frozenUntil = new long[ranks];
    }

    long now() {
        return now;
    }

    Thread start(int rank, Runnable body) {
        Fiber fiber = new Fiber(rank);
        fibers.add(fiber);
        fiber.thread = Thread.startVirtualThread(() -> {
            fiber.turn.acquireUninterruptibly();
            try {
                body.run();
                fibers.remove(fiber);
                passTurn();
            } catch (Throwable e) {
                fail(new AssertionError("on rank " + rank, e));
            }
        });
        return fiber.thread;
    }

    /** Returns once every thread has ended. */
    void runAll() {
        passTurn();
        outcome.join();
    }

    void fail(AssertionError failure) {
        outcome.completeExceptionally(failure);
    }

    /** Stops all of a rank's threads until a time. One that is running stops in {@link #stopIfFrozen}. */
    void freeze(int rank, long untilNanos) {
        frozenUntil[rank] = untilNanos;
    }

    void stopIfFrozen() {
        if (frozenUntil[current.rank] > now) {
            sleep(0);
        }
    }

    void yieldNow() {
        sleep(random.nextLong(1_000, 1_000L << random.nextInt(1, 11)));
    }

    /** A thread that naps again and again oversleeps more and more, as it may, so that long waits take few turns. */
    void park(long nanos) {
        Fiber fiber = current;
        if (!fiber.permit) {
            fiber.parked = true;
            sleep(Math.max(nanos, Math.min(fiber.fruitlessNaps++, 64) * 250_000L));
            fiber.parked = false;
        }
        fiber.fruitlessNaps = fiber.permit ? 0 : fiber.fruitlessNaps;
        fiber.permit = false;
    }

    /** Ends a thread's park at a time, or its next one if that is now. */
    void wake(Thread thread, long atNanos) {
        for (Fiber fiber : fibers) {
            if (fiber.thread.equals(thread)) {
                fiber.permit |= atNanos <= now;
                fiber.wakeNanos = fiber.parked ? Math.min(fiber.wakeNanos, atNanos) : fiber.wakeNanos;
            }
        }
    }

    boolean isRunning(Thread thread) {
        return fibers.stream().anyMatch(fiber -> fiber.thread.equals(thread));
    }

    private void sleep(long nanos) {
        Fiber fiber = current;
        fiber.wakeNanos = now + Math.min(nanos, NEVER - now);
        passTurn();
        fiber.turn.acquireUninterruptibly();
    }

    private void passTurn() {
        if (fibers.isEmpty()) {
            outcome.complete(null);
            return;
        }
        onTime.accept(dueNanos(earliest()));
        current = earliest();
        now = Math.max(now + TURN_NANOS, dueNanos(current));
        if (!outcome.isDone()) {
            current.turn.release();
        }
    }

    /** Of those that are due already, any. */
    private Fiber earliest() {
        int first = random.nextInt(fibers.size());
        Fiber earliest = fibers.get(first);
        for (int i = 1; i < fibers.size() && dueNanos(earliest) > now; i++) {
            Fiber fiber = fibers.get((first + i) % fibers.size());
            earliest = dueNanos(fiber) < dueNanos(earliest) ? fiber : earliest;
        }
        return earliest;
    }

    private long dueNanos(Fiber fiber) {
        return Math.max(fiber.wakeNanos, frozenUntil[fiber.rank]);
    }
}
