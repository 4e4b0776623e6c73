package dev.oriel.bench;

import dev.oriel.Communicator;
import dev.oriel.bench.Batches.Round;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * How one case gathers speed in a fresh job, from its first step on. Only the origin's figures mean anything.
 *
 * @param firstNanos the median time of the first few steps
 * @param steps how many steps ran in all
 */
record Ramp(double firstNanos, List<Slot> slots, long steps) {
    static final long SLOT_NANOS = 100_000_000;
    private static final int FIRST_STEPS = 9;

    /** @param nanos the mean time of an operation in it */
    record Slot(long startNanos, double nanos) {}

    /** Collective. */
    static Ramp measure(Communicator ranks, Workload workload, Duration length) {
        Batches batches = new Batches();
        List<Slot> slots = new ArrayList<>();
        long start = System.nanoTime();
        double[] first = new double[FIRST_STEPS];
        long busyNanos = 0;
        for (int i = 0; i < FIRST_STEPS; i++) {
            long nanos = batches.run(workload.loop(), Round.FIRST);
            first[i] = (double) nanos / workload.operations();
            busyNanos += nanos;
        }
        long steps = FIRST_STEPS;
        long stepsBefore = 0;
        long slotStart = 0;
        for (Round round = Round.FIRST; !round.last(); ) {
            round = batches.planShortRound();
            round = (System.nanoTime() - start < length.toNanos() ? round : round.asLast()).shareFromOrigin(ranks);
            busyNanos += batches.run(workload.loop(), round);
            steps += round.steps();
            long now = System.nanoTime() - start;
            if (now / SLOT_NANOS > slotStart / SLOT_NANOS || (round.last() && slots.isEmpty())) {
                slots.add(new Slot(
                        slotStart / SLOT_NANOS * SLOT_NANOS,
                        (double) busyNanos / (steps - stepsBefore) / workload.operations()));
                slotStart = now;
                stepsBefore = steps;
                busyNanos = 0;
            }
        }
        ranks.barrier();
        return new Ramp(median(first), slots, steps);
    }

    /** The median of the last quarter of the slots. */
    double finalNanos() {
        return median(slots.stream()
                .skip(slots.size() * 3L / 4)
                .mapToDouble(Slot::nanos)
                .toArray());
    }

    /** The start of the first slot that is within twice the final time. */
    long rampNanos() {
        double limit = 2 * finalNanos();
        return slots.stream().filter(slot -> slot.nanos <= limit).findFirst().orElseThrow().startNanos;
    }

    private static double median(double[] values) {
        Arrays.sort(values);
        return values[values.length / 2];
    }
}
