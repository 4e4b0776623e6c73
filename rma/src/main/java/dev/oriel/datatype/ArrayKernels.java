package dev.oriel.datatype;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Op;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * The common operators, on pieces that are copied to arrays and back. That is quick even in the interpreter, where each
 * access to a segment takes a dozen calls. Each thread has its own instance.
 */
final class ArrayKernels {
    private static final int PIECE_BYTES = 8192;
    private static final ThreadLocal<ArrayKernels> OWN = ThreadLocal.withInitial(ArrayKernels::new);

    private double[][] doubles = {};
    private float[][] floats = {};
    private long[][] longs = {};
    private int[][] ints = {};

    private ArrayKernels() {}

    static boolean covers(Op op, Primitive kind) {
        return kind.bytes >= Integer.BYTES && (op == Op.SUM || op == Op.MIN || op == Op.MAX || isBitwise(op));
    }

    static boolean isBitwise(Op op) {
        return op == Op.BIT_AND || op == Op.BIT_OR || op == Op.BIT_XOR;
    }

    static void apply(
            Op op, Primitive kind, MemorySegment target, long at, MemorySegment operands, long from, long bytes) {
        ArrayKernels own = OWN.get();
        Primitive lane = isBitwise(op) ? Primitive.INT : kind;
        Object[] pair = own.arraysOf(lane);
        ValueLayout layout = layoutOf(lane);
        for (long done = 0; done < bytes; done += PIECE_BYTES) {
            int count = (int) Math.min(PIECE_BYTES, bytes - done) / lane.bytes;
            MemorySegment.copy(target, layout, at + done, pair[0], 0, count);
            MemorySegment.copy(operands, layout, from + done, pair[1], 0, count);
            switch (lane) {
                case DOUBLE -> combine(op, own.doubles[0], own.doubles[1], count);
                case FLOAT -> combine(op, own.floats[0], own.floats[1], count);
                case LONG -> combine(op, own.longs[0], own.longs[1], count);
                default -> combine(op, own.ints[0], own.ints[1], count);
            }
            MemorySegment.copy(pair[0], 0, target, layout, at + done, count);
        }
    }

    private Object[] arraysOf(Primitive lane) {
        int count = PIECE_BYTES / lane.bytes;
        return switch (lane) {
            case DOUBLE -> doubles.length > 0 ? doubles : (doubles = new double[2][count]);
            case FLOAT -> floats.length > 0 ? floats : (floats = new float[2][count]);
            case LONG -> longs.length > 0 ? longs : (longs = new long[2][count]);
            default -> ints.length > 0 ? ints : (ints = new int[2][count]);
        };
    }

    private static ValueLayout layoutOf(Primitive lane) {
        return switch (lane) {
            case DOUBLE -> JAVA_DOUBLE_UNALIGNED;
            case FLOAT -> JAVA_FLOAT_UNALIGNED;
            case LONG -> JAVA_LONG_UNALIGNED;
            default -> JAVA_INT_UNALIGNED;
        };
    }

    // A loop for each operator, so that the JIT vectorises it.

    private static void combine(Op op, double[] a, double[] b, int count) {
        if (op == Op.SUM) {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        } else if (op == Op.MIN) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else {
            for (int i = 0; i < count; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        }
    }

    private static void combine(Op op, float[] a, float[] b, int count) {
        if (op == Op.SUM) {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        } else if (op == Op.MIN) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else {
            for (int i = 0; i < count; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        }
    }

    private static void combine(Op op, long[] a, long[] b, int count) {
        if (op == Op.SUM) {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        } else if (op == Op.MIN) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else {
            for (int i = 0; i < count; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        }
    }

    private static void combine(Op op, int[] a, int[] b, int count) {
        if (op == Op.SUM) {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        } else if (op == Op.MIN) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else if (op == Op.MAX) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        } else if (op == Op.BIT_AND) {
            for (int i = 0; i < count; i++) {
                a[i] &= b[i];
            }
        } else if (op == Op.BIT_OR) {
            for (int i = 0; i < count; i++) {
                a[i] |= b[i];
            }
        } else {
            for (int i = 0; i < count; i++) {
                a[i] ^= b[i];
            }
        }
    }
}
