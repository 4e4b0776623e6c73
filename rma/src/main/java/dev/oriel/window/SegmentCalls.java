package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.util.Objects.requireNonNull;

import dev.oriel.Datatype;
import dev.oriel.DatatypeMismatchException;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A window's calls that move segments, in all their forms. */
abstract class SegmentCalls implements Window {
    final Core core;
    final Context context;
    final Access access;
    final Transfers transfers;
    private final @Nullable Target[] table;
    private final Elements elements = new Elements();

    SegmentCalls(Core core) {
        this.core = core;
        context = core.context();
        access = new Access(core);
        transfers = new Transfers(core, access);
        table = core.targets().table();
    }

    /** The target, if there is such a rank and it has been used before. */
    final @Nullable Target known(int rank) {
        return rank >= 0 && rank < table.length ? table[rank] : null;
    }

    /** The target, if it has been used before and the epoch is known to admit operations on it. */
    final @Nullable Target open(int rank) {
        Target target = known(rank);
        return target != null && target.isOpen() ? target : null;
    }

    /** The target's memory, if an access to these bytes is nothing but a copy. Every other case takes the long way. */
    static @Nullable MemorySegment mappingFor(@Nullable Target open, long offset, long bytes) {
        if (open == null || offset < 0 || offset > open.mappedBytes - bytes) {
            return null;
        }
        open.count(bytes);
        return open.mapping;
    }

    @Override
    public final void put(int rank, long offset, MemorySegment source) {
        MemorySegment mapping = mappingFor(open(rank), offset, source.byteSize());
        if (mapping == null) {
            transfers.put(rank, offset, null, source, null, false);
        } else if (source.byteSize() == Long.BYTES) {
            mapping.set(JAVA_LONG_UNALIGNED, offset, source.get(JAVA_LONG_UNALIGNED, 0));
        } else {
            MemorySegment.copy(source, 0, mapping, offset, source.byteSize());
        }
    }

    @Override
    public final void put(int rank, long offset, Datatype targetType, MemorySegment source) {
        transfers.put(rank, offset, of(targetType), source, null, false);
    }

    @Override
    public final void put(int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType) {
        transfers.put(rank, offset, of(targetType), source, of(sourceType), false);
    }

    @Override
    public final void get(int rank, long offset, MemorySegment destination) {
        MemorySegment mapping = mappingFor(open(rank), offset, destination.byteSize());
        if (mapping == null || destination.isReadOnly()) {
            transfers.get(rank, offset, null, destination, null, false);
        } else if (destination.byteSize() == Long.BYTES) {
            destination.set(JAVA_LONG_UNALIGNED, 0, mapping.get(JAVA_LONG_UNALIGNED, offset));
        } else {
            MemorySegment.copy(mapping, offset, destination, 0, destination.byteSize());
        }
    }

    @Override
    public final void get(int rank, long offset, Datatype targetType, MemorySegment destination) {
        transfers.get(rank, offset, of(targetType), destination, null, false);
    }

    @Override
    public final void get(
            int rank, long offset, Datatype targetType, MemorySegment destination, Datatype destinationType) {
        transfers.get(rank, offset, of(targetType), destination, of(destinationType), false);
    }

    @Override
    public final void accumulate(int rank, long offset, MemorySegment source, MemoryLayout element, Op op) {
        accumulate(rank, offset, source, null, element, op, false);
    }

    @Override
    public final void accumulate(int rank, long offset, Datatype targetType, MemorySegment source, Op op) {
        accumulate(rank, offset, of(targetType), source, null, null, null, op, false);
    }

    @Override
    public final void accumulate(
            int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType, Op op) {
        accumulate(rank, offset, of(targetType), source, of(sourceType), null, null, op, false);
    }

    @Override
    public final void getAccumulate(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        accumulate(rank, offset, source, requireNonNull(result), element, op, false);
    }

    @Override
    public final void getAccumulate(
            int rank, long offset, Datatype targetType, MemorySegment source, MemorySegment result, Op op) {
        accumulate(rank, offset, of(targetType), source, null, requireNonNull(result), null, op, false);
    }

    @Override
    public final void getAccumulate(
            int rank,
            long offset,
            Datatype targetType,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op) {
        accumulate(
                rank,
                offset,
                of(targetType),
                source,
                of(sourceType),
                requireNonNull(result),
                of(resultType),
                op,
                false);
    }

    @Override
    public final Request putAsync(int rank, long offset, MemorySegment source) {
        return requireNonNull(transfers.put(rank, offset, null, source, null, true));
    }

    @Override
    public final Request putAsync(int rank, long offset, Datatype targetType, MemorySegment source) {
        return requireNonNull(transfers.put(rank, offset, of(targetType), source, null, true));
    }

    @Override
    public final Request putAsync(
            int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType) {
        return requireNonNull(transfers.put(rank, offset, of(targetType), source, of(sourceType), true));
    }

    @Override
    public final Request getAsync(int rank, long offset, MemorySegment destination) {
        return requireNonNull(transfers.get(rank, offset, null, destination, null, true));
    }

    @Override
    public final Request getAsync(int rank, long offset, Datatype targetType, MemorySegment destination) {
        return requireNonNull(transfers.get(rank, offset, of(targetType), destination, null, true));
    }

    @Override
    public final Request getAsync(
            int rank, long offset, Datatype targetType, MemorySegment destination, Datatype destinationType) {
        return requireNonNull(transfers.get(rank, offset, of(targetType), destination, of(destinationType), true));
    }

    @Override
    public final Request accumulateAsync(int rank, long offset, MemorySegment source, MemoryLayout element, Op op) {
        return requireNonNull(accumulate(rank, offset, source, null, element, op, true));
    }

    @Override
    public final Request accumulateAsync(int rank, long offset, Datatype targetType, MemorySegment source, Op op) {
        return requireNonNull(accumulate(rank, offset, of(targetType), source, null, null, null, op, true));
    }

    @Override
    public final Request accumulateAsync(
            int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType, Op op) {
        return requireNonNull(accumulate(rank, offset, of(targetType), source, of(sourceType), null, null, op, true));
    }

    @Override
    public final Request getAccumulateAsync(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        return requireNonNull(accumulate(rank, offset, source, requireNonNull(result), element, op, true));
    }

    @Override
    public final Request getAccumulateAsync(
            int rank, long offset, Datatype targetType, MemorySegment source, MemorySegment result, Op op) {
        return requireNonNull(
                accumulate(rank, offset, of(targetType), source, null, requireNonNull(result), null, op, true));
    }

    @Override
    public final Request getAccumulateAsync(
            int rank,
            long offset,
            Datatype targetType,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op) {
        return requireNonNull(accumulate(
                rank,
                offset,
                of(targetType),
                source,
                of(sourceType),
                requireNonNull(result),
                of(resultType),
                op,
                true));
    }

    private @Nullable Request accumulate(
            int rank,
            long offset,
            MemorySegment source,
            @Nullable MemorySegment result,
            MemoryLayout layout,
            Op op,
            boolean async) {
        Element element = Arguments.elementOf(context, elements, layout, op, "accumulate");
        return transfers.accumulate(rank, offset, null, source, null, result, null, element, op, async);
    }

    /** Finds the element that the types hold: whole pairs if the operator can take them, else single values. */
    private @Nullable Request accumulate(
            int rank,
            long offset,
            CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            Op op,
            boolean async) {
        if (op == Op.NO_OP && result != null) {
            sourceType = null;
        }
        Element pair = targetType.pairElement();
        if (pair != null
                && (targetType.valueElement() == null || (pair.supports(op) && !core.longAtomics()))
                && (sourceType == null || pair.equals(sourceType.pairElement()))
                && (resultType == null || pair.equals(resultType.pairElement()))) {
            Arguments.requireOperator(context, pair, op, "accumulate");
            CompiledType sourcePairs = sourceType == null ? null : sourceType.asPairs();
            CompiledType resultPairs = resultType == null ? null : resultType.asPairs();
            return transfers.accumulate(
                    rank, offset, targetType.asPairs(), source, sourcePairs, result, resultPairs, pair, op, async);
        }
        Element element = Element.LONG;
        if (targetType.byteSize() > 0) {
            element = valueOf(targetType, null);
            valueOf(sourceType, element);
            valueOf(resultType, element);
            Arguments.requireOperator(context, element, op, "accumulate");
        }
        return transfers.accumulate(
                rank, offset, targetType, source, sourceType, result, resultType, element, op, async);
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

    private static CompiledType of(Datatype type) {
        return CompiledType.of(type);
    }
}
