package dev.oriel.window;

import static dev.oriel.datatype.Packing.simplified;
import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.DatatypeMismatchException;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.PendingRequest;
import dev.oriel.window.epoch.EpochState;
import dev.oriel.window.memory.Attachments;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Completion;
import dev.oriel.window.path.Opcode;
import dev.oriel.window.path.Path;
import dev.oriel.window.path.Target;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Checks an operation and starts it on its target's path. No method needs the lock. */
final class Operations {
    private final Context context;
    private final Parts parts;
    private final EpochState epochs;
    private final Elements elements = new Elements();

    /** The request of an operation that was complete when its call returned. */
    private static final class Completed extends PendingRequest {
        private final Status status;

        Completed(Context context, int rank, long bytes) {
            super(context.engine(), "a transfer", -1);
            status = new Status(rank, Communicator.ANY_TAG, rank == Communicator.NO_RANK ? 0 : bytes);
        }

        @Override
        protected void check() {
            complete(status);
        }
    }

    Operations(Parts parts, EpochState epochs) {
        this.parts = parts;
        this.epochs = epochs;
        context = parts.context;
    }

    /** Puts or gets, and returns a request if it is asked for one. */
    @Nullable
    Request move(
            Opcode opcode,
            int rank,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            Completion completion) {
        long bytes = opcode.fetches
                ? Arguments.requireDestination(context, local, localType, opcode.call)
                : Arguments.requireSource(context, local, localType, opcode.call);
        requireMatch(targetType, localType, bytes, opcode.call);
        if (targetType != null && localType == null) {
            Arguments.requireHolds(context, local, targetType.values(), opcode.call);
        }
        Path path = pathFor(rank, offset, targetType, bytes, opcode.call);
        Request request = path == null
                ? null
                : path.move(opcode, offset, simplified(targetType), local, simplified(localType), bytes, completion);
        return completion == Completion.REQUEST && request == null ? new Completed(context, rank, bytes) : request;
    }

    /** Accumulates contiguous elements of one layout. Returns as {@link #move} does. */
    @Nullable
    Request accumulate(
            int rank,
            long offset,
            MemorySegment source,
            @Nullable MemorySegment result,
            MemoryLayout layout,
            Op op,
            Completion completion) {
        Element element = Arguments.elementOf(context, elements, layout, op, "accumulate");
        requireArraysHold(source, result, layout, op);
        return accumulate(rank, offset, null, source, null, result, null, element, op, completion);
    }

    /** Throws if a Java array among an accumulate's buffers has another type than these values. */
    private void requireArraysHold(MemorySegment source, @Nullable MemorySegment result, MemoryLayout values, Op op) {
        if (result != null) {
            Arguments.requireHolds(context, result, values, "getAccumulate");
        }
        if (result == null || op != Op.NO_OP) {
            Arguments.requireHolds(context, source, values, result == null ? "accumulate" : "getAccumulate");
        }
    }

    /** Returns as {@link #move} does. If the element is null, it is taken from the datatypes. */
    @Nullable
    Request accumulate(
            int rank,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            @Nullable Element element,
            Op op,
            Completion completion) {
        if (element == null) {
            sourceType = op == Op.NO_OP && result != null ? null : sourceType;
            element = elementOf(requireNonNull(targetType), sourceType, resultType, op);
            requireArraysHold(source, result, targetType.values(), op);
            if (element.isPair()) {
                targetType = targetType.asPairs();
                sourceType = sourceType == null ? null : sourceType.asPairs();
                resultType = resultType == null ? null : resultType.asPairs();
            }
        }
        String call = result == null ? "accumulate" : "getAccumulate";
        long bytes = result == null
                ? Arguments.requireSource(context, source, sourceType, call)
                : Arguments.requireDestination(context, result, resultType, call);
        if (result != null && op != Op.NO_OP) {
            long sourceBytes = Arguments.requireSource(context, source, sourceType, call);
            Arguments.requireEqualSizes(context, "the source", sourceBytes, "the result", bytes, call);
            source = Buffers.apartFrom(result, source);
        }
        requireMatch(targetType, null, bytes, call);
        Arguments.requireWholeElements(context, bytes, element.bytes(), call);
        requireAtomic(element, offset, targetType, call);
        Path path = pathFor(rank, offset, targetType, bytes, call);
        targetType = simplified(targetType);
        sourceType = simplified(sourceType);
        resultType = simplified(resultType);
        Request request = path == null
                ? null
                : path.accumulate(
                        offset, targetType, source, sourceType, result, resultType, bytes, element, op, completion);
        return completion == Completion.REQUEST && request == null ? new Completed(context, rank, bytes) : request;
    }

    /** Throws unless an atomic operation on one value can be done. */
    void requireAtomic(ValueLayout layout, Element element, Op op, long offset, String call) {
        if (op != Op.SUM) {
            Arguments.requireOperator(context, element, op, call);
        }
        if (layout.order() != ByteOrder.nativeOrder()) {
            throw new IllegalArgumentException(context.cannot(call) + "the layout is not in native byte order");
        }
        requireAligned(layout, offset, call);
        requireAtomic(element, offset, null, call);
    }

    void requireAligned(ValueLayout layout, long offset, String call) {
        if ((offset & (layout.byteAlignment() - 1)) != 0) {
            throw new IllegalArgumentException(misalignment(layout, offset, call));
        }
    }

    /** Does an operation on one value, whose layout has been checked. */
    long word(Opcode opcode, int rank, long offset, Element element, Op op, long operand, long expected) {
        Path path = pathFor(rank, offset, null, element.bytes(), opcode.call);
        return path == null ? 0 : path.word(opcode, offset, element, op, operand, expected);
    }

    /** Returns false for {@link Communicator#NO_RANK}, and throws for any other rank that is no member. */
    boolean isTarget(int rank, String call) {
        if (rank == Communicator.NO_RANK) {
            context.requireOpen(call);
            return false;
        }
        Arguments.requireMember(context, rank, call);
        return true;
    }

    /** Checks the rank, the bounds and the epoch. Returns the path, or null if there is nothing to do. */
    private @Nullable Path pathFor(int rank, long offset, @Nullable CompiledType type, long bytes, String call) {
        if (!isTarget(rank, call)) {
            return null;
        }
        long lowest = type == null ? 0 : type.lowestByte();
        long end = type == null ? bytes : type.endByte();
        long size = parts.flavor == Flavor.DYNAMIC
                ? Attachments.OFFSET_LIMIT
                : parts.descriptorOf(rank).bytes();
        // The first two comparisons keep the sums from wrapping around.
        if (offset < 0 || offset > Long.MAX_VALUE - Math.max(end, 0) || offset + lowest < 0 || offset + end > size) {
            throw outOfBounds(rank, offset, lowest, end, size, call);
        }
        Target target = epochs.admit(rank, call);
        context.engine().counters().countOperation(bytes);
        return bytes == 0 ? null : target.path;
    }

    /** The element that the types hold: whole pairs if the operator can take them, else single values. */
    private Element elementOf(
            CompiledType target, @Nullable CompiledType source, @Nullable CompiledType result, Op op) {
        Element element = target.pairElement();
        if (element == null
                || (target.valueElement() != null && (!element.supports(op) || parts.longAtomics))
                || (source != null && !element.equals(source.pairElement()))
                || (result != null && !element.equals(result.pairElement()))) {
            if (target.byteSize() == 0) {
                return Element.LONG;
            }
            element = valueOf(result, valueOf(source, valueOf(target, null)));
        }
        Arguments.requireOperator(context, element, op, "accumulate");
        return element;
    }

    private Element valueOf(@Nullable CompiledType type, @Nullable Element expected) {
        Element element = type == null || type.byteSize() == 0 ? expected : type.valueElement();
        if (element == null && type != null && type.hasOneKindOfValue()) {
            throw new IllegalArgumentException(
                    context.cannot("accumulate") + "the element is not in native byte order");
        }
        if (element == null || (expected != null && !element.equals(expected))) {
            throw new DatatypeMismatchException(
                    context.cannot("accumulate") + "the datatypes must hold elements of one kind, on every side");
        }
        return element;
    }

    private void requireMatch(@Nullable CompiledType target, @Nullable CompiledType local, long bytes, String call) {
        if (target != null) {
            Arguments.requireEqualSizes(context, "the target's type", target.byteSize(), "this side", bytes, call);
            if (local != null && !target.hasSameValuesAs(local)) {
                throw new DatatypeMismatchException(
                        context.cannot(call) + "the two datatypes must hold the same sequence of elements");
            }
        }
    }

    private void requireAtomic(Element element, long offset, @Nullable CompiledType type, String call) {
        if (parts.longAtomics
                && !(element.isLong()
                        && (type == null ? offset % Long.BYTES == 0 : type.isAligned(offset, Long.BYTES)))) {
            throw new IllegalArgumentException(context.cannot(call) + "a window with LONG_ATOMICS takes only longs at"
                    + " multiples of 8, not " + element + " at offset " + offset + ". Create it without that option");
        }
    }

    private String misalignment(ValueLayout layout, long offset, String call) {
        return context.cannot(call) + "offset " + offset + " is not a multiple of " + layout.byteAlignment()
                + ". Offsets count bytes; if this one is right, use an unaligned layout";
    }

    private RuntimeException outOfBounds(int rank, long offset, long lowest, long end, long size, String call) {
        context.requireOpen(call);
        String place = (end - lowest) + " bytes at offset " + offset + (lowest == 0 ? "" : " + " + lowest);
        String cause = parts.flavor == Flavor.DYNAMIC
                ? " cannot be attached at rank " + rank + ". Use an offset that attach() returned there"
                : " do not fit in rank " + rank + "'s part, which has " + size + " bytes";
        return new IndexOutOfBoundsException(context.cannot(call) + place + cause);
    }
}
