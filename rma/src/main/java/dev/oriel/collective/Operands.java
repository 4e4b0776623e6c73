package dev.oriel.collective;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.ffm.jdk.HeapArrays;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Checks a collective's arguments on one member, without communicating. Needs no lock. */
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

    /** Returns the source of a reduction, or a copy if the result overlaps it other than in whole blocks. */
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
        Arguments.requireHolds(context, source, element, call);
        if (result != null) {
            Arguments.requireHolds(context, result, element, call);
            Arguments.requireEqualSizes(context, "the source", bytes, "the result", result(result, call), call);
        }
        Arguments.requireWholeElements(context, bytes, element.byteSize(), call);
        return bytes;
    }

    /** Throws if values would be copied from a Java array of one type into one of another. */
    void requireAlike(MemorySegment source, MemorySegment result, String call) {
        MemoryLayout element = HeapArrays.elementOf(source);
        if (element != null) {
            Arguments.requireHolds(context, result, element, call);
        }
    }

    /** Returns the size of a share. One segment holds all shares; the other holds one, or is the same segment. */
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
