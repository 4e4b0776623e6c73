package mpi;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** MPI's pack and unpack. Values are packed as a message carries them, and objects with their length in front. */
final class Packing {
    private Packing() {}

    static int sizeOf(int count, Datatype type) {
        return Errors.requireInt(Errors.requireCount(count) * Datatype.mapOf(type).size);
    }

    /** Returns the next position. */
    static int pack(Data data, Object buffer, int position) {
        int at = position;
        if (data.hasObjects()) {
            bytes(buffer, at, Integer.BYTES).set(JAVA_INT_UNALIGNED, 0, Errors.requireInt(data.bytes()));
            at += Integer.BYTES;
        }
        return at
                + (int) bytes(buffer, at, data.bytes()).copyFrom(data.packed()).byteSize();
    }

    /** Returns the next position. */
    static int unpack(Object buffer, int position, Data data) {
        int at = data.hasObjects() ? position + Integer.BYTES : position;
        long size = data.hasObjects()
                ? Errors.requireCount(bytes(buffer, position, Integer.BYTES).get(JAVA_INT_UNALIGNED, 0))
                : data.bytes();
        data.fill(bytes(buffer, at, size));
        return at + (int) size;
    }

    private static MemorySegment bytes(Object buffer, int position, long count) {
        return Data.of(buffer, position, count, Datatype.mapOf(MPI.PACKED)).packed();
    }
}
