package dev.oriel.collective;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.memory.Buffers;
import dev.oriel.memory.HeapArrays;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** What a collective requires of its arguments on each member alone. Needs no lock. */
final class Operands {
    private final Context context;
    private final Elements elements = new Elements();

    Operands(Context context) {
        this.context = context;
    }

    /** Whether one segment was passed twice, which asks for the call in place. */
    static boolean areOne(MemorySegment source, @Nullable MemorySegment result) {
        return result != null && source.equals(result) && source.byteSize() == result.byteSize();
    }

    /** The source of a reduction, which may be overwritten only by a result that covers one of its blocks exactly. */
    static MemorySegment operandsOf(MemorySegment source, @Nullable MemorySegment result, long blockBytes) {
        return result == null || blockBytes == 0 || (result.address() - source.address()) % blockBytes == 0
                ? source
                : Buffers.apartFrom(result, source);
    }

    long source(MemorySegment source, String call) {
        return Arguments.requireSource(context, source, null, call);
    }

    long result(MemorySegment result, String call) {
        return Arguments.requireDestination(context, result, null, call);
    }

    boolean isRoot(int root, String call) {
        Arguments.requireMember(context, root, call);
        return root == context.self();
    }

    Element element(MemoryLayout layout, Op op, String call) {
        return requireReducible(Arguments.elementOf(context, elements, layout, op, call), op, call);
    }

    Element requireReducible(Element element, Op op, String call) {
        if (op == Op.REPLACE || op == Op.NO_OP) {
            throw new IllegalArgumentException(context.cannot(call) + op + " is for windows alone");
        }
        return element;
    }

    /** Returns the size of a reduction. */
    long reduced(MemorySegment source, @Nullable MemorySegment result, MemoryLayout element, String call) {
        long bytes = source(source, call);
        requireHolds(source, element, call);
        if (result != null) {
            requireHolds(result, element, call);
            Arguments.requireEqualSizes(context, "the source", bytes, "the result", result(result, call), call);
        }
        Arguments.requireWholeElements(context, bytes, element.byteSize(), call);
        return bytes;
    }

    void requireHolds(MemorySegment buffer, MemoryLayout element, String call) {
        Arguments.requireHolds(context, buffer, element, call);
    }

    /** Throws if values would be copied from a Java array of one type into one of another. */
    void requireAlike(MemorySegment source, MemorySegment result, String call) {
        MemoryLayout element = HeapArrays.elementOf(source);
        if (element != null) {
            requireHolds(result, element, call);
        }
    }

    /** Returns the size of a share, where one segment holds all the shares and the other one of them, or is the same. */
    long share(MemorySegment all, MemorySegment one, String call) {
        long each = areOne(all, one) ? all.byteSize() / context.size() : one.byteSize();
        if (all.byteSize() / context.size() != each || all.byteSize() % context.size() != 0) {
            throw new IllegalArgumentException(context.cannot(call) + "a segment of " + all.byteSize()
                    + " bytes is not " + context.size() + " shares of " + each + ", one for each rank");
        }
        return each;
    }

    /** Returns the size of each member's share of a gathered result. */
    long gathered(MemorySegment source, MemorySegment result, String call) {
        source(source, call);
        result(result, call);
        requireAlike(source, result, call);
        return share(result, source, call);
    }

    /** Returns the size of each block of an all-to-all. */
    long exchanged(MemorySegment source, MemorySegment result, String call) {
        Arguments.requireEqualSizes(
                context, "the source", source(source, call), "the result", result(result, call), call);
        requireAlike(source, result, call);
        requireOneOrApart(source, result, call);
        return share(source, source, call);
    }

    void requireOneOrApart(MemorySegment source, MemorySegment result, String call) {
        if (!areOne(source, result)
                && source.asOverlappingSlice(result)
                        .filter(shared -> shared.byteSize() > 0)
                        .isPresent()) {
            throw new IllegalArgumentException(context.cannot(call)
                    + "the source and the result overlap in part. To work in place, pass one segment as both");
        }
    }
}
