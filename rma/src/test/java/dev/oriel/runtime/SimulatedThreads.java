package dev.oriel.runtime;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/** Threads and a clock that are a function of one seed. One thread runs at a time, until it yields or parks. */
final class SimulatedThreads {
    static final long NEVER = Long.MAX_VALUE / 2;
    private static final long TURN_NANOS = 1_000;
    private static final long YIELD_IN_ORDER_NANOS = 1_000_000;

    private static final class Fiber {
        final Semaphore turn = new Semaphore(0);
        final int rank;
        Thread thread;
        long wakeNanos;
        boolean permit;
        boolean parked;
        int fruitlessNaps;
        long number;
        long queuedForNanos;

        Fiber(int rank) {
            this.rank = rank;
        }
    }

    private final SplittableRandom random;
    private final List<Fiber> fibers = new ArrayList<>();
    private final long[] frozenUntil;
    private final CompletableFuture<Void> outcome = new CompletableFuture<>();
    private final LongConsumer onTime;
    private final Map<Thread, Fiber> byThread = new HashMap<>();
    /** Null unless the threads run in order. */
    private TreeSet<Fiber> queue;

    private long started;
    private Fiber current;
    private long now;

    /** The listener is told each time before the clock moves to it, and may freeze, thaw and wake. */
    SimulatedThreads(SplittableRandom random, int ranks, LongConsumer onTime) {
        this.random = random;
        this.onTime = onTime;
        frozenUntil = new long[ranks];
    }

    /** For a large job whose steps are counted: turns take no time, and the thread that is due first always runs. */
    void runInOrder() {
        queue = new TreeSet<>(Comparator.<Fiber>comparingLong(fiber -> fiber.queuedForNanos)
                .thenComparingLong(fiber -> fiber.number));
    }

    long now() {
        return now;
    }

    Thread start(int rank, Runnable body) {
        Fiber fiber = new Fiber(rank);
        fibers.add(fiber);
        fiber.number = ++started;
        requeue(fiber);
        fiber.thread = Thread.startVirtualThread(() -> {
            fiber.turn.acquireUninterruptibly();
            try {
                body.run();
                fibers.remove(fiber);
                byThread.remove(fiber.thread);
                if (queue != null) {
                    queue.remove(fiber);
                }
                passTurn();
            } catch (Throwable e) {
                fail(new AssertionError("on rank " + rank, e));
            }
        });
        byThread.put(fiber.thread, fiber);
        return fiber.thread;
    }

    /** Returns once every thread has ended. */
    void runAll() {
        passTurn();
        outcome.orTimeout(5, TimeUnit.MINUTES).join();
    }

    void fail(AssertionError failure) {
        outcome.completeExceptionally(failure);
    }

    /** Stops all of a rank's threads until a time. One that is running stops in {@link #stopIfFrozen}. */
    void freeze(int rank, long untilNanos) {
        frozenUntil[rank] = untilNanos;
        fibers.forEach(this::requeue);
    }

    void stopIfFrozen() {
        if (frozenUntil[current.rank] > now) {
            sleep(0);
        }
    }

    void yieldNow() {
        sleep(queue != null ? YIELD_IN_ORDER_NANOS : random.nextLong(1_000, 1_000L << random.nextInt(1, 11)));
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
        Fiber fiber = byThread.get(thread);
        if (fiber != null) {
            fiber.permit |= atNanos <= now;
            fiber.wakeNanos = fiber.parked ? Math.min(fiber.wakeNanos, atNanos) : fiber.wakeNanos;
            requeue(fiber);
        }
    }

    boolean isRunning(Thread thread) {
        return byThread.containsKey(thread);
    }

    private void sleep(long nanos) {
        Fiber fiber = current;
        fiber.wakeNanos = now + Math.min(nanos, NEVER - now);
        requeue(fiber);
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
        now = Math.max(now + (queue != null ? 1 : TURN_NANOS), dueNanos(current));
        if (!outcome.isDone()) {
            current.turn.release();
        }
    }

    /** Of those that are due already, any. */
    private Fiber earliest() {
        if (queue != null) {
            return queue.first();
        }
        int first = random.nextInt(fibers.size());
        Fiber earliest = fibers.get(first);
        for (int i = 1; i < fibers.size() && dueNanos(earliest) > now; i++) {
            Fiber fiber = fibers.get((first + i) % fibers.size());
            earliest = dueNanos(fiber) < dueNanos(earliest) ? fiber : earliest;
        }
        return earliest;
    }

    private void requeue(Fiber fiber) {
        if (queue != null) {
            queue.remove(fiber);
            fiber.queuedForNanos = dueNanos(fiber);
            queue.add(fiber);
        }
    }

    private long dueNanos(Fiber fiber) {
        return Math.max(fiber.wakeNanos, frozenUntil[fiber.rank]);
    }
}
