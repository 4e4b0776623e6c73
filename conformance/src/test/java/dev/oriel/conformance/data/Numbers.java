package dev.oriel.conformance.data;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;

/** A plain array of any numeric element, read and written as doubles. Integers wrap around when they are stored. */
final class Numbers {
    private final ValueLayout value;
    private final int halves;
    private final long length;
    private final ByteBuffer bytes;

    Numbers(MemoryLayout element, long length) {
        this.length = length;
        value = (ValueLayout)
                (element instanceof StructLayout complex
                        ? complex.memberLayouts().getFirst()
                        : element);
        halves = (int) (element.byteSize() / value.byteSize());
        bytes = ByteBuffer.allocate((int) (length * element.byteSize())).order(ByteOrder.nativeOrder());
    }

    /** Two for a complex number, and otherwise one. */
    int halves() {
        return halves;
    }

    boolean isIntegral() {
        return value.carrier() != float.class && value.carrier() != double.class;
    }

    MemorySegment segment() {
        return MemorySegment.ofArray(bytes.array());
    }

    /** The numbers are small and whole, so that their sums are exact in any order. */
    Numbers randomize(Random random) {
        for (long i = 0; i < length * halves; i++) {
            set(i / halves, (int) (i % halves), random.nextInt(-99, 99));
        }
        return this;
    }

    double get(long index, int half) {
        int at = offsetOf(index, half);
        return switch (value) {
            case ValueLayout.OfByte _ -> bytes.get(at);
            case ValueLayout.OfShort _, ValueLayout.OfChar _ -> bytes.getShort(at);
            case ValueLayout.OfInt _ -> bytes.getInt(at);
            case ValueLayout.OfLong _ -> (double) bytes.getLong(at);
            case ValueLayout.OfFloat _ -> bytes.getFloat(at);
            default -> bytes.getDouble(at);
        };
    }

    void set(long index, int half, double number) {
        int at = offsetOf(index, half);
        switch (value) {
            case ValueLayout.OfByte _ -> bytes.put(at, (byte) (long) number);
            case ValueLayout.OfShort _, ValueLayout.OfChar _ -> bytes.putShort(at, (short) (long) number);
            case ValueLayout.OfInt _ -> bytes.putInt(at, (int) number);
            case ValueLayout.OfLong _ -> bytes.putLong(at, (long) number);
            case ValueLayout.OfFloat _ -> bytes.putFloat(at, (float) number);
            default -> bytes.putDouble(at, number);
        }
    }

    private int offsetOf(long index, int half) {
        return (int) ((index * halves + half) * value.byteSize());
    }
}
