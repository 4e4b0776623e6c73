package dev.oriel.data;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.stream.LongStream;

/** Checks the arguments of a collective call across ranks, so that all refuse it or none does. */
final class Consensus {
    private Consensus() {}

    /** Whether all members gave the same values. Collective. */
    static boolean isUnanimous(Communicator communicator, long... values) {
        // The greatest complement is that of the least value, so one reduction finds both extremes.
        long[] own = LongStream.of(values)
                .flatMap(value -> LongStream.of(value, ~value))
                .toArray();
        long[] greatest = new long[own.length];
        communicator.allReduce(MemorySegment.ofArray(own), MemorySegment.ofArray(greatest), JAVA_LONG, Op.MAX);
        return Arrays.equals(own, greatest);
    }
}
