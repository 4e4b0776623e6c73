package dev.oriel.window;

import dev.oriel.Op;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Atomic operations on one target, in its one atomic domain. The arguments have been checked. */
interface Atomics {
    /** Fetches the old values if there is a result, which any thread may fill unless the memory is mapped. */
    void accumulate(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            long bytes,
            Element element,
            Op op,
            Faults faults);

    void accumulate(long offset, Element element, long operand, Op op);

    long fetchAndOp(long offset, Element element, long operand, Op op);

    long compareAndExchange(long offset, Element element, long expected, long value);
}
