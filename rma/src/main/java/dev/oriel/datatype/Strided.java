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
                MemorySegment.copy(source, from, destination, to, blockBytes);
            }
        }
    }
}
