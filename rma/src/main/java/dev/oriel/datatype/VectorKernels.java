package dev.oriel.datatype;

import dev.oriel.Op;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorOperators;

/**
 * The operators of {@link ArrayKernels} on native memory, by the Vector API, whose module may be absent. The JIT
 * needs the lane type and the operator to be constants at each call, which is why no code is shared here.
 */
final class VectorKernels {
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
    private static final int STEP = DoubleVector.SPECIES_PREFERRED.vectorByteSize();

    private VectorKernels() {}

    /** Does whole vectors from the start, and returns how many bytes that was. */
    static long apply(
            Op op, Primitive kind, MemorySegment target, long at, MemorySegment operands, long from, long bytes) {
        long whole = bytes & -STEP;
        if (ArrayKernels.isBitwise(op)) {
            bits(op, target, at, operands, from, whole);
        } else if (kind == Primitive.DOUBLE && op == Op.SUM) {
            sumDoubles(target, at, operands, from, whole);
        } else if (kind == Primitive.DOUBLE) {
            doubles(op, target, at, operands, from, whole);
        } else if (kind == Primitive.FLOAT) {
            floats(op, target, at, operands, from, whole);
        } else if (kind == Primitive.LONG) {
            longs(op, target, at, operands, from, whole);
        } else {
            ints(op, target, at, operands, from, whole);
        }
        return whole;
    }

    private static void sumDoubles(MemorySegment target, long at, MemorySegment operands, long from, long bytes) {
        for (long i = 0; i < bytes; i += STEP) {
            DoubleVector.fromMemorySegment(DoubleVector.SPECIES_PREFERRED, target, at + i, ORDER)
                    .add(DoubleVector.fromMemorySegment(DoubleVector.SPECIES_PREFERRED, operands, from + i, ORDER))
                    .intoMemorySegment(target, at + i, ORDER);
        }
    }

    private static void doubles(Op op, MemorySegment target, long at, MemorySegment operands, long from, long bytes) {
        for (long i = 0; i < bytes; i += STEP) {
            var a = DoubleVector.fromMemorySegment(DoubleVector.SPECIES_PREFERRED, target, at + i, ORDER);
            var b = DoubleVector.fromMemorySegment(DoubleVector.SPECIES_PREFERRED, operands, from + i, ORDER);
            if (op == Op.MIN) {
                a.min(b).intoMemorySegment(target, at + i, ORDER);
            } else {
                a.max(b).intoMemorySegment(target, at + i, ORDER);
            }
        }
    }

    private static void floats(Op op, MemorySegment target, long at, MemorySegment operands, long from, long bytes) {
        for (long i = 0; i < bytes; i += STEP) {
            var a = FloatVector.fromMemorySegment(FloatVector.SPECIES_PREFERRED, target, at + i, ORDER);
            var b = FloatVector.fromMemorySegment(FloatVector.SPECIES_PREFERRED, operands, from + i, ORDER);
            switch (op) {
                case SUM -> a.add(b).intoMemorySegment(target, at + i, ORDER);
                case MIN -> a.min(b).intoMemorySegment(target, at + i, ORDER);
                default -> a.max(b).intoMemorySegment(target, at + i, ORDER);
            }
        }
    }

    private static void longs(Op op, MemorySegment target, long at, MemorySegment operands, long from, long bytes) {
        for (long i = 0; i < bytes; i += STEP) {
            var a = LongVector.fromMemorySegment(LongVector.SPECIES_PREFERRED, target, at + i, ORDER);
            var b = LongVector.fromMemorySegment(LongVector.SPECIES_PREFERRED, operands, from + i, ORDER);
            switch (op) {
                case SUM -> a.add(b).intoMemorySegment(target, at + i, ORDER);
                case MIN -> a.min(b).intoMemorySegment(target, at + i, ORDER);
                default -> a.max(b).intoMemorySegment(target, at + i, ORDER);
            }
        }
    }

    private static void ints(Op op, MemorySegment target, long at, MemorySegment operands, long from, long bytes) {
        for (long i = 0; i < bytes; i += STEP) {
            var a = IntVector.fromMemorySegment(IntVector.SPECIES_PREFERRED, target, at + i, ORDER);
            var b = IntVector.fromMemorySegment(IntVector.SPECIES_PREFERRED, operands, from + i, ORDER);
            switch (op) {
                case SUM -> a.add(b).intoMemorySegment(target, at + i, ORDER);
                case MIN -> a.min(b).intoMemorySegment(target, at + i, ORDER);
                default -> a.max(b).intoMemorySegment(target, at + i, ORDER);
            }
        }
    }

    private static void bits(Op op, MemorySegment target, long at, MemorySegment operands, long from, long bytes) {
        for (long i = 0; i < bytes; i += STEP) {
            var a = IntVector.fromMemorySegment(IntVector.SPECIES_PREFERRED, target, at + i, ORDER);
            var b = IntVector.fromMemorySegment(IntVector.SPECIES_PREFERRED, operands, from + i, ORDER);
            switch (op) {
                case BIT_AND -> a.and(b).intoMemorySegment(target, at + i, ORDER);
                case BIT_OR -> a.or(b).intoMemorySegment(target, at + i, ORDER);
                default -> a.lanewise(VectorOperators.XOR, b).intoMemorySegment(target, at + i, ORDER);
            }
        }
    }
}
