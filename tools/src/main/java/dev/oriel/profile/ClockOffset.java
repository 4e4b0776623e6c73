package dev.oriel.profile;

import dev.oriel.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.function.LongSupplier;

/** Finds the reading of this rank's clock at the moment when the job started on rank 0's clock. */
final class ClockOffset {
    private static final int ROUND_TRIPS = 12;

    private ClockOffset() {}

    /** Collective. Each rank asks its parent in a binomial tree, and then answers its children. */
    static long of(Communicator ranks, LongSupplier clock) {
        int rank = ranks.rank();
        long[] told = new long[2];
        MemorySegment message = MemorySegment.ofArray(told);
        long start = clock.getAsLong();
        if (rank > 0) {
            int parent = rank - Integer.lowestOneBit(rank);
            long least = Long.MIN_VALUE;
            long most = Long.MAX_VALUE;
            for (int trip = 0; trip < ROUND_TRIPS; trip++) {
                long before = clock.getAsLong();
                ranks.sendReceive(parent, MemorySegment.NULL, parent, message, 0);
                least = Math.max(least, before - told[0]);
                most = Math.min(most, clock.getAsLong() - told[0]);
            }
            // If the offset may be zero, take it for zero: the ranks of one host share a clock.
            start = told[1] + (least <= 0 && most >= 0 ? 0 : least + (most - least) / 2);
        }
        for (int distance = Integer.highestOneBit(rank > 0 ? Integer.lowestOneBit(rank) - 1 : ranks.size() - 1);
                distance > 0;
                distance /= 2) {
            for (int trip = 0; trip < ROUND_TRIPS && rank + distance < ranks.size(); trip++) {
                ranks.receive(rank + distance, 0, MemorySegment.NULL);
                told[0] = clock.getAsLong();
                told[1] = start;
                ranks.send(rank + distance, 0, message);
            }
        }
        return start;
    }
}
