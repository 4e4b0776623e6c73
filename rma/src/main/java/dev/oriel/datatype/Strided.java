package dev.oriel.datatype;

import static dev.oriel.ffm.jdk.Buffers.areNative;
import static dev.oriel.ffm.jdk.Buffers.asNative;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.jdk.Buffers;
import java.lang.foreign.MemorySegment;

/** The copy loops beneath all packing. */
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
            Buffers.copy(source, from, destination, to, blockBytes);
        } else if (blockBytes == Long.BYTES && fromStride == Long.BYTES && areNative(source, destination)) {
            scatterLongs(source, from, destination, to, toStride, count * Long.BYTES);
        } else if (blockBytes == Long.BYTES && toStride == Long.BYTES && areNative(source, destination)) {
            gatherLongs(source, from, fromStride, destination, to, count * Long.BYTES);
        } else if (blockBytes == Long.BYTES && areNative(source, destination)) {
            copyLongs(source, from, fromStride, destination, to, toStride, count);
        } else {
            copyBlocks(source, from, fromStride, destination, to, toStride, blockBytes, count);
        }
    }

    private static void copyBlocks(
            MemorySegment source,
            long from,
            long fromStride,
            MemorySegment destination,
            long to,
            long toStride,
            long blockBytes,
            long count) {
        if (blockBytes == Long.BYTES) {
            for (long i = 0; i < count; i++, from += fromStride, to += toStride) {
                destination.set(JAVA_LONG_UNALIGNED, to, source.get(JAVA_LONG_UNALIGNED, from));
            }
        } else if (blockBytes == Integer.BYTES) {
            for (long i = 0; i < count; i++, from += fromStride, to += toStride) {
                destination.set(JAVA_INT_UNALIGNED, to, source.get(JAVA_INT_UNALIGNED, from));
            }
        } else {
            for (long i = 0; i < count; i++, from += fromStride, to += toStride) {
                Buffers.copy(source, from, destination, to, blockBytes);
            }
        }
    }

    private static void copyLongs(
            MemorySegment source,
            long from,
            long fromStride,
            MemorySegment destination,
            long to,
            long toStride,
            long count) {
        MemorySegment in = asNative(source);
        MemorySegment out = asNative(destination);
        for (long i = 0; i < count; i++, from += fromStride, to += toStride) {
            out.set(JAVA_LONG_UNALIGNED, to, in.get(JAVA_LONG_UNALIGNED, from));
        }
    }

    // With a constant step on the packed side, the JIT checks that side's bounds once, and unrolls.

    private static void scatterLongs(
            MemorySegment source, long from, MemorySegment destination, long to, long stride, long bytes) {
        MemorySegment packed = asNative(source);
        MemorySegment spread = asNative(destination);
        for (long i = 0; i < bytes; i += Long.BYTES, to += stride) {
            spread.set(JAVA_LONG_UNALIGNED, to, packed.get(JAVA_LONG_UNALIGNED, from + i));
        }
    }

    private static void gatherLongs(
            MemorySegment source, long from, long stride, MemorySegment destination, long to, long bytes) {
        MemorySegment spread = asNative(source);
        MemorySegment packed = asNative(destination);
        for (long i = 0; i < bytes; i += Long.BYTES, from += stride) {
            packed.set(JAVA_LONG_UNALIGNED, to + i, spread.get(JAVA_LONG_UNALIGNED, from));
        }
    }
}
