package dev.oriel.datatype;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** The copy loop beneath all packing. */
public final class Strided {
    private Strided() {}

    public static void copy(
            MemorySegment source,
            long from,
            long fromStride,
            MemorySegment destination,
            long to,
            long toStride,
            long blockBytes,
            long count) {
        if (count == 1) {
            copy(source, from, destination, to, blockBytes);
        } else if (blockBytes == Long.BYTES && fromStride == Long.BYTES) {
            scatterLongs(source, from, destination, to, toStride, count * Long.BYTES);
        } else if (blockBytes == Long.BYTES && toStride == Long.BYTES) {
            gatherLongs(source, from, fromStride, destination, to, count * Long.BYTES);
        } else if (blockBytes == Integer.BYTES) {
            for (long i = 0; i < count; i++, from += fromStride, to += toStride) {
                destination.set(JAVA_INT_UNALIGNED, to, source.get(JAVA_INT_UNALIGNED, from));
            }
        } else {
            for (long i = 0; i < count; i++, from += fromStride, to += toStride) {
                MemorySegment.copy(source, from, destination, to, blockBytes);
            }
        }
    }

    /** Copies one block. A single word, the commonest, skips the JDK's tests for size and overlap. */
    public static void copy(MemorySegment source, long from, MemorySegment destination, long to, long bytes) {
        if (bytes == Long.BYTES) {
            destination.set(JAVA_LONG_UNALIGNED, to, source.get(JAVA_LONG_UNALIGNED, from));
        } else {
            MemorySegment.copy(source, from, destination, to, bytes);
        }
    }

    // With a constant step on the packed side, the JIT checks that side's bounds once, and unrolls.

    private static void scatterLongs(
            MemorySegment packed, long from, MemorySegment destination, long to, long stride, long bytes) {
        long i = 0;
        for (; i < bytes - 3 * Long.BYTES; i += 4 * Long.BYTES, to += 4 * stride) {
            long first = packed.get(JAVA_LONG_UNALIGNED, from + i);
            long second = packed.get(JAVA_LONG_UNALIGNED, from + i + Long.BYTES);
            long third = packed.get(JAVA_LONG_UNALIGNED, from + i + 2 * Long.BYTES);
            long fourth = packed.get(JAVA_LONG_UNALIGNED, from + i + 3 * Long.BYTES);
            destination.set(JAVA_LONG_UNALIGNED, to, first);
            destination.set(JAVA_LONG_UNALIGNED, to + stride, second);
            destination.set(JAVA_LONG_UNALIGNED, to + 2 * stride, third);
            destination.set(JAVA_LONG_UNALIGNED, to + 3 * stride, fourth);
        }
        for (; i < bytes; i += Long.BYTES, to += stride) {
            destination.set(JAVA_LONG_UNALIGNED, to, packed.get(JAVA_LONG_UNALIGNED, from + i));
        }
    }

    private static void gatherLongs(
            MemorySegment source, long from, long stride, MemorySegment packed, long to, long bytes) {
        for (long i = 0; i < bytes; i += Long.BYTES, from += stride) {
            packed.set(JAVA_LONG_UNALIGNED, to + i, source.get(JAVA_LONG_UNALIGNED, from));
        }
    }
}
