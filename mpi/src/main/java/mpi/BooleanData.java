package mpi;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Items in a {@code boolean[]}. No segment can view such an array, so they pass through one of bytes. */
final class BooleanData extends Data {
    private static final byte NOT_RECEIVED = 2;

    private final boolean[] array;
    private final int start;

    BooleanData(boolean[] array, int start, TypeMap type, long count) {
        super(type, count);
        this.array = array;
        this.start = start;
    }

    @Override
    MemorySegment packed() {
        byte[] bytes = new byte[(int) type.span(count)];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (array[start + i] ? 1 : 0);
        }
        return new SegmentData(MemorySegment.ofArray(bytes), type, count).packed();
    }

    @Override
    void fill(MemorySegment packed) {
        byte[] bytes = new byte[(int) type.span(count)];
        Arrays.fill(bytes, NOT_RECEIVED);
        new SegmentData(MemorySegment.ofArray(bytes), type, count).fill(packed);
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] != NOT_RECEIVED) {
                array[start + i] = bytes[i] != 0;
            }
        }
    }
}
