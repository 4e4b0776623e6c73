package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Reductions;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** What a CPU does to one contiguous block of a window, whether it is the origin's or the target's. */
final class Accumulation {
    private Accumulation() {}

    /**
     * Saves the old values if there is a result, and applies the operands.
     *
     * @param longAtomics whether each long is changed atomically; if not, the caller holds the accumulate lock
     */
    static void apply(
            boolean longAtomics,
            Op op,
            Element element,
            MemorySegment window,
            long offset,
            long bytes,
            MemorySegment operands,
            long operandsOffset,
            @Nullable MemorySegment result,
            long resultOffset) {
        if (longAtomics) {
            for (long done = 0; done < bytes; done += Long.BYTES) {
                long operand = op == Op.NO_OP ? 0 : operands.get(JAVA_LONG_UNALIGNED, operandsOffset + done);
                long old = Words.atomicFetchAndOp(window, offset + done, operand, op);
                if (result != null) {
                    result.set(JAVA_LONG_UNALIGNED, resultOffset + done, old);
                }
            }
            return;
        }
        if (result != null) {
            MemorySegment.copy(window, offset, result, resultOffset, bytes);
        }
        if (op != Op.NO_OP) {
            Reductions.apply(op, element, window, offset, operands, operandsOffset, bytes);
        }
    }
}
