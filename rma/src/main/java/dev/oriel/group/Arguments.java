package dev.oriel.group;

import dev.oriel.Op;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.ffm.jdk.HeapArrays;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The checks that calls of every kind make before they send anything. None needs the lock. */
public final class Arguments {
    private Arguments() {}

    public static void requireMember(Context context, int member, String call) {
        if (member < 0 || member >= context.size()) {
            throw new IndexOutOfBoundsException(context.cannot(call) + "there is no rank " + member
                    + "; the ranks are 0 to " + (context.size() - 1));
        }
    }

    /** Throws unless the calling thread can use the segment now. */
    public static void requireAlive(Context context, MemorySegment segment, String call) {
        if (!segment.scope().isAlive()) {
            throw new IllegalStateException(context.cannot(call) + "the buffer's arena is closed");
        }
        if (!segment.isAccessibleBy(Thread.currentThread())) {
            throw new WrongThreadException(
                    context.cannot(call) + "the buffer is confined to another thread. Use a shared arena");
        }
    }

    /** Checks a buffer that is read, and returns how many bytes of it move. */
    public static long requireSource(Context context, MemorySegment segment, @Nullable CompiledType type, String call) {
        requireAlive(context, segment, call);
        if (type == null) {
            return segment.byteSize();
        }
        if (type.lowestByte() < 0 || type.endByte() > segment.byteSize()) {
            throw new IndexOutOfBoundsException(context.cannot(call) + "the datatype reaches from byte "
                    + type.lowestByte() + " to " + type.endByte() + " of a buffer of " + segment.byteSize());
        }
        requireHolds(context, segment, type.values(), call);
        return type.byteSize();
    }

    /** Throws if a buffer is a Java array of another type than the values that the call takes it for. */
    public static void requireHolds(Context context, MemorySegment segment, MemoryLayout values, String call) {
        String mismatch = HeapArrays.mismatch(segment, values);
        if (mismatch != null) {
            throw new IllegalArgumentException(context.cannot(call) + mismatch);
        }
    }

    /** Checks a buffer that is written, and returns how many bytes of it move. */
    public static long requireDestination(
            Context context, MemorySegment segment, @Nullable CompiledType type, String call) {
        if (segment.isReadOnly()) {
            throw new IllegalArgumentException(context.cannot(call) + "the destination is read-only");
        }
        return requireSource(context, segment, type, call);
    }

    public static Element elementOf(Context context, Elements known, MemoryLayout layout, Op op, String call) {
        Element element;
        try {
            element = known.of(layout);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(context.cannot(call) + e.getMessage(), e);
        }
        requireOperator(context, element, op, call);
        return element;
    }

    public static void requireOperator(Context context, Element element, Op op, String call) {
        if (!element.supports(op)) {
            throw new IllegalArgumentException(
                    context.cannot(call) + op + " does not apply to " + element + "; Op lists what does");
        }
    }

    public static void requireWholeElements(Context context, long bytes, long elementBytes, String call) {
        // The division is slow, and most sizes are powers of two.
        if (Long.bitCount(elementBytes) == 1 ? (bytes & (elementBytes - 1)) != 0 : bytes % elementBytes != 0) {
            throw new IllegalArgumentException(
                    context.cannot(call) + bytes + " bytes are not a whole number of elements of " + elementBytes);
        }
    }

    public static void requireEqualSizes(
            Context context, String first, long bytes, String second, long other, String call) {
        if (bytes != other) {
            throw new IllegalArgumentException(context.cannot(call) + first + " has " + bytes + " bytes and " + second
                    + " " + other + ". They must match: slice the segment, or change the type");
        }
    }

    /** The exception for a buffer that faulted while it was copied into a record, so that nothing was sent. */
    public static IllegalStateException faulted(Context context, String call, InternalError fault) {
        return new IllegalStateException(
                context.cannot(call) + "its buffer maps a file that has been cut short", fault);
    }

    public static IllegalStateException noFutureForConfined(Context context) {
        return new IllegalStateException(context.cannot("make a future")
                + "only its owner can fill confined memory. Call await(), or receive into a shared arena");
    }
}
