package dev.oriel.conformance;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Makes and compares the contents of segments. What it allocates is native, shared and freed by the collector. */
public final class Data {
    private Data() {}

    public static MemorySegment zeros(long bytes) {
        return Arena.ofAuto().allocate(bytes, Long.BYTES);
    }

    public static MemorySegment longs(long... values) {
        return Arena.ofAuto().allocateFrom(JAVA_LONG, values);
    }

    public static MemorySegment ints(int... values) {
        return Arena.ofAuto().allocateFrom(JAVA_INT, values);
    }

    public static MemorySegment doubles(double... values) {
        return Arena.ofAuto().allocateFrom(JAVA_DOUBLE, values);
    }

    /** Returns bytes that depend on the seed and do not repeat. A shorter pattern begins a longer one. */
    public static MemorySegment pattern(long seed, long bytes) {
        return fill(zeros(bytes), seed);
    }

    /** Writes a {@link #pattern} into a segment, and returns the segment. */
    public static MemorySegment fill(MemorySegment segment, long seed) {
        long whole = segment.byteSize() & -Long.BYTES;
        for (long offset = 0; offset < whole; offset += Long.BYTES) {
            segment.set(JAVA_LONG_UNALIGNED, offset, word(seed, offset));
        }
        MemorySegment tail = MemorySegment.ofArray(new long[] {word(seed, whole)});
        MemorySegment.copy(tail, 0, segment, whole, segment.byteSize() - whole);
        return segment;
    }

    public static void assertPattern(long seed, MemorySegment actual) {
        long whole = actual.byteSize() & -Long.BYTES;
        for (long offset = 0; offset < whole; offset += Long.BYTES) {
            long found = actual.get(JAVA_LONG_UNALIGNED, offset);
            if (found != word(seed, offset)) {
                assertEquals(word(seed, offset), found, "at byte " + offset + " of " + actual.byteSize());
            }
        }
        MemorySegment tail = MemorySegment.ofArray(new long[] {word(seed, whole)});
        assertSameBytes(tail.asSlice(0, actual.byteSize() - whole), actual.asSlice(whole), "the last bytes");
    }

    public static void assertSameBytes(MemorySegment expected, MemorySegment actual, Object what) {
        assertEquals(expected.byteSize(), actual.byteSize(), () -> "the size of " + what);
        long at = expected.mismatch(actual);
        if (at >= 0) {
            assertEquals(
                    expected.get(JAVA_BYTE, at),
                    actual.get(JAVA_BYTE, at),
                    what + ", at byte " + at + " of " + actual.byteSize());
        }
    }

    public static void assertZero(MemorySegment actual) {
        assertSameBytes(zeros(actual.byteSize()), actual, "memory that nothing wrote to");
    }

    public static void assertLongs(MemorySegment actual, long... expected) {
        assertArrayEquals(expected, actual.toArray(JAVA_LONG_UNALIGNED));
    }

    private static long word(long seed, long offset) {
        long mixed = (offset + 1) * 0x9E3779B97F4A7C15L + (seed + 1) * 0xD1B54A32D192ED03L;
        return mixed ^ (mixed >>> 29);
    }
}
