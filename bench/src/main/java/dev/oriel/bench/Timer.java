package dev.oriel.bench;

import com.sun.management.ThreadMXBean;
import dev.oriel.Communicator;
import dev.oriel.Op;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.HdrHistogram.Histogram;

/**
 * Warms up and times one case, at one size after another. All ranks run the same rounds of steps, which the origin
 * plans from its own clock. {@code src/main/c/timer.c} is its twin.
 */
final class Timer {
    /** Long enough that reading the clock adds under 1%. */
    private static final long MIN_BATCH_NANOS = 4_000;

    private static final long WARM_UP_ROUND_NANOS = 10_000_000;
    private static final int MIN_SAMPLES = 10;
    private static final int MAX_SAMPLES = 100_000;
    private static final int MAX_BATCH = 1 << 20;

    /** Twice the calls after which HotSpot hands a method to C2. */
    private static final long CALLS_FOR_C2 = 10_000;

    private static final int RESTS_PER_WARM_UP = 20;

    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private final long[] batchNanos = new long[MAX_SAMPLES];
    private final long measureNanos;
    private final long restNanos;
    private long warmUpNanosLeft;
    private int sizesLeft;
    private long calls;
    private long steps;

    /** @param warmUp the most that all sizes together spend warming up */
    Timer(Duration measure, Duration warmUp, int sizes) {
        measureNanos = measure.toNanos();
        warmUpNanosLeft = warmUp.toNanos();
        restNanos = warmUpNanosLeft / RESTS_PER_WARM_UP;
        sizesLeft = sizes;
    }

    private record Round(int batch, int samples, boolean timed, boolean warm) {
        Round shareFromOrigin(Communicator ranks) {
            int[] fields = {batch, samples, timed ? 1 : 0, warm ? 1 : 0};
            ranks.broadcast(Trial.ORIGIN, MemorySegment.ofArray(fields));
            return new Round(fields[0], fields[1], fields[2] != 0, fields[3] != 0);
        }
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
        Histogram histogram = histogramOf(round);
        double operations = (double) round.batch * workload.operations();
        return new Timing(
                histogram.getValueAtPercentile(50) / operations,
                histogram.getValueAtPercentile(99) / operations,
                allocated / operations / round.samples,
                round.batch,
                round.samples,
                round.warm);
    }

    /** The steps of the last measurement, with its warm-up. */
    long steps() {
        return steps;
    }

    /** Returns the round to time. */
    private Round warmUp(Communicator ranks, Workload.Loop loop) {
        // The first sizes need the most, since the later ones run code that is mostly compiled.
        long limitNanos = Math.max(sizesLeft-- > 1 ? warmUpNanosLeft / 2 : warmUpNanosLeft, 3 * restNanos / 2);
        long start = System.nanoTime();
        Jit jit = new Jit();
        Round round = new Round(1, 1, false, false);
        while (!round.timed) {
            long roundNanos = run(loop, round);
            boolean rested = calls >= CALLS_FOR_C2 && jit.hasRested(restNanos);
            boolean warm = ranks.allReduce(rested ? 1L : 0L, Op.MIN) == 1;
            boolean timed = warm || System.nanoTime() - start >= limitNanos;
            round = plan(round, roundNanos, timed, warm).shareFromOrigin(ranks);
        }
        warmUpNanosLeft -= System.nanoTime() - start;
        return round;
    }

    private Round plan(Round last, long lastNanos, boolean timed, boolean warm) {
        // The fastest batch sets the batch size, so that one interruption cannot shrink it.
        long fastest = Long.MAX_VALUE;
        for (int i = 0; i < last.samples; i++) {
            fastest = Math.min(fastest, batchNanos[i]);
        }
        int batch = Math.clamp(Math.ceilDiv(MIN_BATCH_NANOS * last.batch, Math.max(fastest, 1)), 1, MAX_BATCH);
        double meanBatchNanos = (double) lastNanos / last.samples / last.batch * batch;
        int samples = timed
                ? Math.clamp((long) (measureNanos / meanBatchNanos), MIN_SAMPLES, MAX_SAMPLES)
                : Math.clamp((long) (WARM_UP_ROUND_NANOS / meanBatchNanos), 1, Math.min(8 * last.samples, MAX_SAMPLES));
        return new Round(batch, samples, timed, warm);
    }

    private long run(Workload.Loop loop, Round round) {
        long start = System.nanoTime();
        long before = start;
        for (int i = 0; i < round.samples; i++) {
            loop.run(round.batch);
            long after = System.nanoTime();
            batchNanos[i] = after - before;
            before = after;
        }
        calls += round.samples;
        steps += (long) round.samples * round.batch;
        return before - start;
    }

    private Histogram histogramOf(Round round) {
        Histogram histogram = new Histogram(3);
        for (int i = 0; i < round.samples; i++) {
            histogram.recordValue(batchNanos[i]);
        }
        return histogram;
    }
}
