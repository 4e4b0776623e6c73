package dev.oriel.bench;

import com.sun.management.ThreadMXBean;
import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.bench.Batches.Round;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.HdrHistogram.Histogram;

/** Warms up and times one case, at one size after another. {@code src/main/c/timer.c} is its twin. */
final class Timer {
    /** Twice the number of calls after which HotSpot hands a method to C2. */
    private static final long CALLS_FOR_C2 = 10_000;

    private static final int RESTS_PER_WARM_UP = 20;

    /** A size that has been timed before warms up as long as the twin does, unless other cases have upset the JIT. */
    private static final long REPEATED_REST_NANOS = 10_000_000;

    private static final long MAX_REPEATED_WARM_UP_NANOS = 400_000_000;

    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private final Batches batches = new Batches();
    private final long measureNanos;
    private final long restNanos;
    private long warmUpNanosLeft;
    private int sizesLeft;
    private long calls;
    private long steps;
    private boolean warm;

    /** @param warmUp the most that all sizes together spend warming up */
    Timer(Duration measure, Duration warmUp, int sizes) {
        measureNanos = measure.toNanos();
        warmUpNanosLeft = warmUp.toNanos();
        restNanos = warmUpNanosLeft / RESTS_PER_WARM_UP / Math.min(sizes, 4);
        sizesLeft = sizes;
    }

    /** Collective. Only the origin's result means anything. */
    Timing measure(Communicator ranks, Workload workload) {
        steps = 0;
        Round round = warmUp(ranks, workload.loop());
        long allocatedBefore = threads.getTotalThreadAllocatedBytes();
        run(workload.loop(), round);
        // A passive target does its share of the work while it waits here.
        ranks.barrier();
        long allocated = ranks.allReduce(threads.getTotalThreadAllocatedBytes() - allocatedBefore, Op.SUM);
        Histogram histogram = batches.histogram();
        double operations = (double) round.batch() * workload.operations();
        return new Timing(
                histogram.getValueAtPercentile(50) / operations,
                histogram.getValueAtPercentile(99) / operations,
                allocated / operations / round.samples(),
                round.batch(),
                round.samples(),
                warm);
    }

    /** The steps of the last measurement, with its warm-up. */
    long steps() {
        return steps;
    }

    /** Warms up, and returns the plan of the round that is to be timed. */
    private Round warmUp(Communicator ranks, Workload.Loop loop) {
        boolean isRepeated = sizesLeft == 0;
        long limitNanos = isRepeated ? MAX_REPEATED_WARM_UP_NANOS : nextWarmUpNanos();
        long start = System.nanoTime();
        Jit jit = new Jit();
        Round round = Round.FIRST;
        while (!round.last()) {
            run(loop, round);
            boolean rested =
                    isRepeated ? jit.hasRested(REPEATED_REST_NANOS) : calls >= CALLS_FOR_C2 && jit.hasRested(restNanos);
            warm = ranks.allReduce(rested ? 1L : 0L, Op.MIN) == 1;
            boolean over = warm || System.nanoTime() - start >= limitNanos;
            round = (over ? batches.planLastRound(measureNanos) : batches.planShortRound()).shareFromOrigin(ranks);
        }
        warmUpNanosLeft -= System.nanoTime() - start;
        return round;
    }

    /** The first sizes need the most, since the later ones run code that is mostly compiled. */
    private long nextWarmUpNanos() {
        return Math.max(sizesLeft-- > 1 ? 2 * warmUpNanosLeft / 3 : warmUpNanosLeft, 3 * restNanos / 2);
    }

    private void run(Workload.Loop loop, Round round) {
        batches.run(loop, round);
        calls += round.samples();
        steps += round.steps();
    }
}
