package dev.oriel.datatype;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Op;
import dev.oriel.ffm.jdk.HeapArrays;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * The common operators, on arrays, to which other memory is copied in pieces. That is quick even in the interpreter, where each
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
        Primitive lane = isBitwise(op) ? Primitive.INT : kind;
        ValueLayout layout = layoutOf(lane);
        if (areArraysAlike(layout, target, at, operands, from)) {
            int start = (int) ((target.address() + at) / lane.bytes);
            combine(
                    op,
                    target.heapBase().orElseThrow(),
                    operands.heapBase().orElseThrow(),
                    start,
                    start + (int) (bytes / lane.bytes));
            return;
        }
        Object[] pair = OWN.get().arraysOf(lane);
        for (long done = 0; done < bytes; done += PIECE_BYTES) {
            int count = (int) Math.min(PIECE_BYTES, bytes - done) / lane.bytes;
            MemorySegment.copy(target, layout, at + done, pair[0], 0, count);
            MemorySegment.copy(operands, layout, from + done, pair[1], 0, count);
            combine(op, pair[0], pair[1], 0, count);
            MemorySegment.copy(pair[0], 0, target, layout, at + done, count);
        }
    }

    /** Whether both are arrays of the lane's type, at one index. The JIT vectorises no loop with two indices. */
    private static boolean areArraysAlike(
            ValueLayout lane, MemorySegment target, long at, MemorySegment operands, long from) {
        ValueLayout held = HeapArrays.elementOf(target);
        return held != null
                && held.carrier() == lane.carrier()
                && held.equals(HeapArrays.elementOf(operands))
                && !target.isReadOnly()
                && !operands.isReadOnly()
                && target.address() + at == operands.address() + from
                && (target.address() + at) % lane.byteSize() == 0;
    }

    private static void combine(Op op, Object target, Object operands, int start, int end) {
        if (target instanceof double[] array) {
            combine(op, array, (double[]) operands, start, end);
        } else if (target instanceof float[] array) {
            combine(op, array, (float[]) operands, start, end);
        } else if (target instanceof long[] array) {
            combine(op, array, (long[]) operands, start, end);
        } else {
            combine(op, (int[]) target, (int[]) operands, start, end);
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

    private static void combine(Op op, double[] a, double[] b, int start, int end) {
        if (op == Op.SUM) {
            for (int i = start; i < end; i++) {
                a[i] += b[i];
            }
        } else if (op == Op.MIN) {
            for (int i = start; i < end; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else {
            for (int i = start; i < end; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        }
    }

    private static void combine(Op op, float[] a, float[] b, int start, int end) {
        if (op == Op.SUM) {
            for (int i = start; i < end; i++) {
                a[i] += b[i];
            }
        } else if (op == Op.MIN) {
            for (int i = start; i < end; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else {
            for (int i = start; i < end; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        }
    }

    private static void combine(Op op, long[] a, long[] b, int start, int end) {
        if (op == Op.SUM) {
            for (int i = start; i < end; i++) {
                a[i] += b[i];
            }
        } else if (op == Op.MIN) {
            for (int i = start; i < end; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else {
            for (int i = start; i < end; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        }
    }

    private static void combine(Op op, int[] a, int[] b, int start, int end) {
        if (op == Op.SUM) {
            for (int i = start; i < end; i++) {
                a[i] += b[i];
            }
        } else if (op == Op.MIN) {
            for (int i = start; i < end; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else if (op == Op.MAX) {
            for (int i = start; i < end; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        } else if (op == Op.BIT_AND) {
            for (int i = start; i < end; i++) {
                a[i] &= b[i];
            }
        } else if (op == Op.BIT_OR) {
            for (int i = start; i < end; i++) {
                a[i] |= b[i];
            }
        } else {
            for (int i = start; i < end; i++) {
                a[i] ^= b[i];
            }
        }
    }
}
