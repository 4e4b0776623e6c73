package dev.oriel.window;

import static dev.oriel.memory.Buffers.asNative;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Reductions;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Single values of 4 or 8 bytes in memory, held as the bits of a long. */
final class Words {
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    private Words() {}

    static long load(MemorySegment memory, long offset, int bytes) {
        return bytes == Long.BYTES ? memory.get(JAVA_LONG_UNALIGNED, offset) : memory.get(JAVA_INT_UNALIGNED, offset);
    }

    static void store(MemorySegment memory, long offset, int bytes, long bits) {
        if (bytes == Long.BYTES) {
            memory.set(JAVA_LONG_UNALIGNED, offset, bits);
        } else {
            memory.set(JAVA_INT_UNALIGNED, offset, (int) bits);
        }
    }

    /** For a holder of the accumulate lock. */
    static long compareAndExchange(MemorySegment memory, long offset, int bytes, long expected, long value) {
        long old = load(memory, offset, bytes);
        if (old == expected) {
            store(memory, offset, bytes, value);
        }
        return old;
    }

    static long atomicCompareAndExchange(MemorySegment memory, long offset, long expected, long value) {
        return (long) LONG.compareAndExchange(asNative(memory), offset, expected, value);
    }

    static long atomicFetchAndOp(MemorySegment memory, long offset, long operand, Op op) {
        if (op == Op.SUM) {
            return (long) LONG.getAndAdd(asNative(memory), offset, operand);
        }
        long old;
        do {
            old = (long) LONG.getVolatile(asNative(memory), offset);
        } while (op != Op.NO_OP
                && !LONG.weakCompareAndSet(
                        asNative(memory), offset, old, Reductions.combine(op, Element.LONG, old, operand)));
        return old;
    }
}
