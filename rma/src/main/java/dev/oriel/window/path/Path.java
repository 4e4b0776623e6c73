package dev.oriel.window.path;

import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.window.memory.Notice;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The way to one member's part of one window, for data and for synchronisation. It is chosen once, and it alone sees to
 * it that a notice, a signal or an unlock never outruns the data that it covers.
 *
 * <p>Operations take the engine's lock themselves, if they need it; their arguments have been
 * checked, and their size is not 0. The other methods need that lock.
 */
public interface Path {
    /** How far earlier operations must have come when a flush returns. */
    enum Flush {
        /** Their buffers are free. */
        LOCAL,
        /** As {@link #LOCAL}, and nothing that follows on this path can take effect before them. */
        ORDERED,
        /** An unlock that follows at once cannot take effect before them. */
        BEFORE_UNLOCK,
        /** They have taken effect. */
        REMOTE
    }

    /** Puts or gets. Returns a request if one is wanted and the operation may still be under way. */
    @Nullable
    Request move(
            Opcode opcode,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long bytes,
            boolean wantsRequest);

    /** Puts bytes that a signal follows at once. */
    default void putBeforeSignal(long offset, MemorySegment source) {
        var _ = move(Opcode.PUT, offset, null, source, null, source.byteSize(), false);
    }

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
            boolean wantsRequest);

    /** Does any operation on one value of 4 or 8 bytes. If it fetches, it waits, and returns the old value. */
    long word(Opcode opcode, long offset, Element element, Op op, long operand, long expected);

    /** As {@link #word}. A path overrides it to keep each of the two small enough for the JIT to inline. */
    default long compareAndExchange(long offset, Element element, long expected, long value) {
        return word(Opcode.COMPARE_AND_EXCHANGE, offset, element, Op.SUM, value, expected);
    }

    /** Waits for earlier operations, and throws their first error known by then. */
    void flush(Flush depth, String call);

    /** Sets a count at the member. It sees a completion only behind the data of operations that are flushed locally. */
    void tell(Notice notice, long count);

    /** Adds 1 to a signal, behind all earlier puts and accumulates, whose sources are then free. */
    void signal(int signal, String call);

    PathLock lock();
}
