package mpi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemoryLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a {@link Datatype} of either dialect means. Immutable, and all in bytes. An <i>item</i> is one copy of it. */
final class TypeMap {
    private record Run(long count, TypeMap type) {}

    private record Items(long count, dev.oriel.Datatype type) {}

    final Base base;
    final Bounds bounds;
    final long size;

    /** What a predefined operator works on, once the data is packed. Null if the values are of several kinds. */
    final @Nullable MemoryLayout element;

    private final dev.oriel.Datatype shape;

    /** Whether the data lies in one piece, in its own order. */
    private final boolean isOnePiece;

    private final int alignment;

    /** The types that it is made of, in order. Empty for one value. */
    private final List<Run> runs;

    private final long values;
    private @Nullable Items lastItems;

    private TypeMap(
            Bounds unaligned,
            dev.oriel.Datatype shape,
            boolean isOnePiece,
            List<Run> runs,
            Base base,
            @Nullable MemoryLayout element) {
        this.base = base;
        this.element = element;
        this.isOnePiece = isOnePiece;
        this.runs = runs;
        size = shape.byteSize();
        int widest = base.bytes;
        long count = runs.isEmpty() ? size / base.bytes : 0;
        for (Run run : runs) {
            widest = Math.max(widest, run.type.alignment);
            count += run.count * run.type.values;
        }
        alignment = widest;
        values = count;
        bounds = unaligned.aligned(alignment);
        if (bounds.extent() < 0) {
            throw Errors.of(MPI.ERR_TYPE, "the upper bound of a datatype lies below its lower bound. Swap them");
        }
        this.shape = dev.oriel.Datatype.resized(0, bounds.extent(), shape);
    }

    static TypeMap of(Base base) {
        dev.oriel.Datatype shape = dev.oriel.Datatype.of(base.layout);
        return new TypeMap(Bounds.ofData(base.bytes), shape, true, List.of(), base, base.layout);
    }

    static TypeMap ofMarker(boolean isLower) {
        Bounds bounds = new Bounds(0, 0, isLower, !isLower, 0, 0);
        return new TypeMap(bounds, dev.oriel.Datatype.of(JAVA_BYTE).repeat(0), true, List.of(), Base.NONE, null);
    }

    /** Two values that an operator takes together, laid out as in C: a value and its index, or a complex number. */
    static TypeMap ofPair(Base first, Base second) {
        long at = Math.max(first.bytes, second.bytes);
        long end = at + second.bytes;
        List<MemoryLayout> members = new ArrayList<>(List.of(first.layout, second.layout));
        if (at > first.bytes) {
            members.add(1, MemoryLayout.paddingLayout(at - first.bytes));
        } else if (2 * at > end) {
            members.add(MemoryLayout.paddingLayout(2 * at - end));
        }
        return new TypeMap(
                Bounds.ofData(end),
                dev.oriel.Datatype.of(MemoryLayout.structLayout(members.toArray(new MemoryLayout[0]))),
                at == first.bytes,
                List.of(new Run(1, of(first)), new Run(1, of(second))),
                first.with(second),
                MemoryLayout.structLayout(first.layout.withByteAlignment(1), second.layout.withByteAlignment(1)));
    }

    /** Blocks of {@code lengths[i]} items of {@code types[i]}, each {@code displacements[i]} units from the origin. */
    static TypeMap struct(int[] lengths, int[] displacements, long unitBytes, TypeMap[] types) {
        if (displacements.length < lengths.length || types.length < lengths.length) {
            throw Errors.of(
                    MPI.ERR_ARG, "a datatype of " + lengths.length + " blocks needs as many displacements and types");
        }
        long[] counts = new long[lengths.length];
        long[] offsets = new long[lengths.length];
        dev.oriel.Datatype[] shapes = new dev.oriel.Datatype[lengths.length];
        List<Run> runs = new ArrayList<>();
        Bounds bounds = Bounds.NONE;
        Base base = Base.NONE;
        boolean isOnePiece = true;
        boolean isOfOneType = lengths.length > 0;
        for (int i = 0; i < lengths.length; i++) {
            TypeMap type = types[i];
            counts[i] = Errors.requireCount(lengths[i]);
            offsets[i] = Math.multiplyExact(displacements[i], unitBytes);
            shapes[i] = type.shape;
            isOfOneType &= type.equals(types[0]);
            base = base.with(type.base);
            if (counts[i] > 0 && type.size > 0) {
                isOnePiece &= type.isDense(counts[i])
                        && (runs.isEmpty() || offsets[i] + type.bounds.trueLower() == bounds.trueUpper());
                boolean goesOn = !runs.isEmpty() && runs.getLast().type.equals(type);
                runs.add(new Run(counts[i] + (goesOn ? runs.removeLast().count : 0), type));
            }
            bounds = bounds.union(type.bounds.repeated(offsets[i], counts[i], type.extent()));
        }
        MemoryLayout first = runs.isEmpty() ? null : runs.getFirst().type.element;
        return new TypeMap(
                bounds,
                isOfOneType
                        ? dev.oriel.Datatype.indexedInBytes(counts, offsets, shapes[0])
                        : dev.oriel.Datatype.struct(counts, offsets, shapes),
                isOnePiece,
                runs,
                base,
                runs.stream().allMatch(run -> Objects.equals(run.type.element, first)) ? first : null);
    }

    TypeMap indexed(int[] lengths, int[] displacements, long unitBytes) {
        TypeMap[] types = new TypeMap[lengths.length];
        Arrays.fill(types, this);
        return struct(lengths, displacements, unitBytes, types);
    }

    TypeMap vector(int count, int length, int stride, long unitBytes) {
        long items = (long) Errors.requireCount(count) * Errors.requireCount(length);
        long strideBytes = Math.multiplyExact(stride, unitBytes);
        return new TypeMap(
                bounds.repeated(0, length, extent()).repeated(0, count, strideBytes),
                dev.oriel.Datatype.vectorInBytes(count, length, strideBytes, shape),
                isDense(length) && (count <= 1 || strideBytes == length * size),
                List.of(new Run(items, this)),
                base,
                element);
    }

    TypeMap resized(long lowerBound, long extent) {
        return new TypeMap(
                bounds.marked(lowerBound, extent), shape, isOnePiece, List.of(new Run(1, this)), base, element);
    }

    long extent() {
        return bounds.extent();
    }

    /** Whether so many items lie just as they would be packed. */
    boolean isDense(long count) {
        return size == 0 || (isOnePiece && (count <= 1 || size == extent()));
    }

    /** The bytes from the first byte of data of so many items to the last. */
    long span(long count) {
        return count == 0 || size == 0
                ? 0
                : Math.addExact(Math.multiplyExact(count - 1, extent()), bounds.trueUpper() - bounds.trueLower());
    }

    /** Oriel's type for so many items, whose base is their first byte of data. The last one is kept. */
    dev.oriel.Datatype items(long count) {
        Items items = lastItems;
        if (items == null || items.count != count) {
            items = new Items(
                    count,
                    dev.oriel.Datatype.indexedInBytes(new long[] {count}, new long[] {-bounds.trueLower()}, shape));
            lastItems = items;
        }
        return items.type;
    }

    /** How many single values there are in so many packed bytes, or {@link MPI#UNDEFINED} if they end inside one. */
    long valuesIn(long bytes) {
        if (size == 0) {
            return bytes == 0 ? 0 : MPI.UNDEFINED;
        }
        long found = bytes / size * values;
        long rest = bytes % size;
        for (Run run : runs) {
            long taken = Math.min(rest, run.count * run.type.size);
            long more = run.type.valuesIn(taken);
            if (more == MPI.UNDEFINED) {
                return more;
            }
            found += more;
            rest -= taken;
        }
        return rest == 0 ? found : MPI.UNDEFINED;
    }

    /** The bytes that so many single values take when they are packed. */
    long bytesOf(long count) {
        long bytes = values == 0 ? 0 : count / values * size;
        long rest = values == 0 ? 0 : count % values;
        for (Run run : runs) {
            long taken = Math.min(rest, run.count * run.type.values);
            bytes += run.type.bytesOf(taken);
            rest -= taken;
        }
        return bytes;
    }
}
