package dev.oriel.datatype;

import static dev.oriel.ffm.jdk.Buffers.asNative;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A shape that walks a matrix of 8-byte cells column by column, as a transpose does. Moving several columns side by
 * side visits each page and cache line that much less often.
 */
record Columns(long offset, long rows, long rowStride, long count) {
    private static final int CELL_BYTES = Long.BYTES;
    private static final int TILE = 4;

    static @Nullable Columns of(Shape shape) {
        return shape instanceof Shape.Repeat(long corner, long count, long step, Shape.Repeat column, long _)
                        && step == CELL_BYTES
                        && column.child() instanceof Shape.Block(long cell, long bytes)
                        && bytes == CELL_BYTES
                ? new Columns(corner + column.offset() + cell, column.count(), column.stride(), count)
                : null;
    }

    long bytesEach() {
        return rows * CELL_BYTES;
    }

    /** Copies some columns to evenly spaced blocks if packing, and else from them. Both segments are native. */
    void copy(
            boolean pack,
            MemorySegment matrix,
            long base,
            long first,
            long columns,
            MemorySegment blocks,
            long at,
            long blockStride) {
        long corner = base + offset + first * CELL_BYTES;
        if (pack) {
            transpose(matrix, corner, rowStride, blocks, at, blockStride, rows, columns);
        } else {
            transpose(blocks, at, blockStride, matrix, corner, rowStride, columns, rows);
        }
    }

    private static void transpose(
            MemorySegment source,
            long from,
            long fromStride,
            MemorySegment destination,
            long to,
            long toStride,
            long height,
            long width) {
        for (; width >= TILE; width -= TILE, from += TILE * CELL_BYTES, to += TILE * toStride) {
            transposeTile(source, from, fromStride, destination, to, toStride, height * CELL_BYTES);
        }
        for (; width > 0; width--, from += CELL_BYTES, to += toStride) {
            Strided.copy(source, from, fromStride, destination, to, CELL_BYTES, CELL_BYTES, height);
        }
    }

    private static void transposeTile(
            MemorySegment source,
            long from,
            long fromStride,
            MemorySegment destination,
            long to,
            long toStride,
            long bytes) {
        MemorySegment in = asNative(source);
        MemorySegment out = asNative(destination);
        long second = to + toStride;
        long third = second + toStride;
        long fourth = third + toStride;
        for (long i = 0; i < bytes; i += CELL_BYTES, from += fromStride) {
            out.set(JAVA_LONG_UNALIGNED, to + i, in.get(JAVA_LONG_UNALIGNED, from));
            out.set(JAVA_LONG_UNALIGNED, second + i, in.get(JAVA_LONG_UNALIGNED, from + CELL_BYTES));
            out.set(JAVA_LONG_UNALIGNED, third + i, in.get(JAVA_LONG_UNALIGNED, from + 2 * CELL_BYTES));
            out.set(JAVA_LONG_UNALIGNED, fourth + i, in.get(JAVA_LONG_UNALIGNED, from + 3 * CELL_BYTES));
        }
    }
}
