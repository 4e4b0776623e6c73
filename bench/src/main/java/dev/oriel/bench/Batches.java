package dev.oriel.bench;

import dev.oriel.Communicator;
import java.lang.foreign.MemorySegment;
import org.HdrHistogram.Histogram;

/** Runs a case's steps in rounds of timed batches. All ranks run the same rounds, which the origin plans from its own clock. */
final class Batches {
    /** A batch lasts at least this long, so that reading the clock adds under 1%. */
    private static final long MIN_BATCH_NANOS = 4_000;

    private static final long WARM_UP_ROUND_NANOS = 10_000_000;
    private static final int MIN_SAMPLES = 10;
    private static final int MAX_SAMPLES = 100_000;
    private static final int MAX_BATCH = 1 << 20;

    /** @param last whether no round follows this one */
    record Round(int batch, int samples, boolean last) {
        static final Round FIRST = new Round(1, 1, false);

        long steps() {
            return (long) batch * samples;
        }

        Round asLast() {
            return new Round(batch, samples, true);
        }

        Round shareFromOrigin(Communicator ranks) {
            int[] fields = {batch, samples, last ? 1 : 0};
            ranks.broadcast(Trial.ORIGIN, MemorySegment.ofArray(fields));
            return new Round(fields[0], fields[1], fields[2] != 0);
        }
    }

    private final long[] batchNanos = new long[MAX_SAMPLES];
    private Round done = Round.FIRST;
    private long doneNanos;

    /** Returns how long the round took. */
    long run(Workload.Loop loop, Round round) {
        long start = System.nanoTime();
        long before = start;
        for (int i = 0; i < round.samples; i++) {
            loop.run(round.batch);
            long after = System.nanoTime();
            batchNanos[i] = after - before;
            before = after;
        }
        done = round;
        doneNanos = before - start;
        return doneNanos;
    }

    Round planShortRound() {
        int batch = nextBatch();
        int most = Math.min(8 * done.samples, MAX_SAMPLES);
        return new Round(batch, Math.clamp(samplesIn(WARM_UP_ROUND_NANOS, batch), 1, most), false);
    }

    Round planLastRound(long nanos) {
        int batch = nextBatch();
        return new Round(batch, Math.clamp(samplesIn(nanos, batch), MIN_SAMPLES, MAX_SAMPLES), true);
    }

    /** The times of the latest round's batches. */
    Histogram histogram() {
        Histogram histogram = new Histogram(3);
        for (int i = 0; i < done.samples; i++) {
            histogram.recordValue(batchNanos[i]);
        }
        return histogram;
    }

    /** The fastest batch sets the batch size, so that one interruption cannot shrink it. */
    private int nextBatch() {
        long fastest = Long.MAX_VALUE;
        for (int i = 0; i < done.samples; i++) {
            fastest = Math.min(fastest, batchNanos[i]);
        }
        return Math.clamp(Math.ceilDiv(MIN_BATCH_NANOS * done.batch, Math.max(fastest, 1)), 1, MAX_BATCH);
    }

    private long samplesIn(long nanos, int batch) {
        return (long) (nanos / ((double) doneNanos / done.steps() * batch));
    }
}
