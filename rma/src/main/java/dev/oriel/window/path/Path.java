package dev.oriel.window.path;

import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.window.memory.ControlBlock.Slot;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The way to one member's part of one window. It is chosen once, and it ensures that a notice or a signal never takes
 * effect before the data that it covers.
 *
 * <p>An operation takes the engine's lock itself, if it needs it. Its arguments have been checked, and its size is not
 * 0. A null datatype stands for contiguous bytes. {@link #tell} and {@link #signal} need the lock.
 */
public interface Path {

    /** Puts or gets. Returns a request if one is wanted and the operation may still be under way. */
    @Nullable
    Request move(
            Opcode opcode,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long bytes,
            Completion completion);

    /** Accumulates, and fetches the old values if there is a result. Returns as {@link #move} does. */
    @Nullable
    Request accumulate(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            long bytes,
            Element element,
            Op op,
            Completion completion);

    /** Does any operation on one value of 4 or 8 bytes. If it fetches, it waits, and returns the old value. */
    long word(Opcode opcode, long offset, Element element, Op op, long operand, long expected);

    /** As {@link #word}. A path overrides it to keep each of the two small enough for the JIT to inline. */
    default long compareAndExchange(long offset, Element element, long expected, long value) {
        return word(Opcode.COMPARE_AND_EXCHANGE, offset, element, Op.SUM, value, expected);
    }

    /** Sets this rank's count of posts or completes at the member, after all data that has been flushed locally. */
    void tell(Slot notice, long count);

    /** Adds 1 to a signal after all earlier puts and accumulates. Their sources are free on return. */
    void signal(int signal, String call);
}
