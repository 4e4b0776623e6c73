package dev.oriel.conformance.failure.sweep;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/**
 * Longs that rise evenly, so that sums and slices of them are ramps too, and any result is quick to check.
 *
 * @param swap is 0, or {@link #BLOCK} if each pair of blocks has changed places
 */
record Ramp(long first, long step, int swap) {
    static final int BLOCK = 8;

    static Ramp of(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        return new Ramp(random.nextLong(), random.nextLong() | 1, 0);
    }

    /** Returns a type of so many longs that turns a ramp into its {@link #swapped} form, and back. */
    static Datatype swapping(int count) {
        Datatype pair = Datatype.indexed(new long[] {BLOCK, BLOCK}, new long[] {BLOCK, 0}, Datatype.of(JAVA_LONG));
        return pair.repeat(count / (2 * BLOCK));
    }

    long at(long index) {
        return first + (index ^ swap) * step;
    }

    Ramp plus(Ramp other) {
        return new Ramp(first + other.first, step + other.step, swap);
    }

    Ramp from(long index) {
        return new Ramp(at(index), step, swap);
    }

    Ramp swapped() {
        return new Ramp(first, step, swap ^ BLOCK);
    }

    long[] toArray(int count) {
        long[] values = new long[count];
        for (int i = 0; i < count; i++) {
            values[i] = at(i);
        }
        return values;
    }

    MemorySegment fill(MemorySegment segment) {
        return segment.copyFrom(MemorySegment.ofArray(toArray((int) (segment.byteSize() / Long.BYTES))));
    }

    void assertIn(MemorySegment segment) {
        long[] found = segment.toArray(JAVA_LONG_UNALIGNED);
        for (int i = 0; i < found.length; i++) {
            if (found[i] != at(i)) {
                assertEquals(at(i), found[i], "a wrong value at element " + i + " of " + found.length);
            }
        }
    }
}
