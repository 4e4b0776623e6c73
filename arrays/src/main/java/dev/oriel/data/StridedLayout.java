package dev.oriel.data;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.oriel.Datatype;
import dev.oriel.data.common.ElementType;
import dev.oriel.ffm.jdk.Buffers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Where the elements of a box lie in a piece of memory. Strides count elements. */
final class StridedLayout {
    private final ElementType type;
    private final Box box;
    private final long[] strides;

    StridedLayout(ElementType type, Box box, long[] strides) {
        this.type = type;
        this.box = box;
        this.strides = strides;
    }

    /** Returns the layout with no gaps, in C order. */
    static StridedLayout dense(ElementType type, Box box) {
        long[] strides = new long[box.dimensions()];
        long stride = 1;
        for (int axis = strides.length - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= box.size(axis);
        }
        return new StridedLayout(type, box, strides);
    }

    Box box() {
        return box;
    }

    long[] strides() {
        return strides.clone();
    }

    /**
     * The number of elements from the first to the last, gaps included, or {@code Long.MAX_VALUE} if that overflows.
     */
    long span() {
        if (box.elements() == 0) {
            return 0;
        }
        long span = 1;
        for (int axis = 0; axis < strides.length; axis++) {
            span = widen(span, axis);
        }
        return span;
    }

    /** Whether each axis steps over all those with smaller strides, which ensures that no two elements coincide. */
    boolean hasNestedAxes() {
        if (box.elements() == 0) {
            return true;
        }
        List<Integer> innermostFirst = IntStream.range(0, strides.length)
                .filter(axis -> box.size(axis) > 1)
                .boxed()
                .sorted(comparingLong(axis -> strides[axis]))
                .toList();
        long span = 1;
        for (int axis : innermostFirst) {
            if (strides[axis] < span) {
                return false;
            }
            span = widen(span, axis);
        }
        return true;
    }

    private long widen(long span, int axis) {
        try {
            return Math.addExact(span, Math.multiplyExact(box.size(axis) - 1, strides[axis]));
        } catch (ArithmeticException overflow) {
            return Long.MAX_VALUE;
        }
    }

    /** Returns a dense copy of the elements in a buffer that has this layout. */
    MemorySegment pack(MemorySegment buffer, Arena arena) {
        long elements = box.elements();
        MemorySegment packed = arena.allocate(elements * type.bytes, Long.BYTES);
        int last = strides.length - 1;
        long run = strides[last] == 1 ? box.size(last) : 1;
        for (long done = 0; done < elements; done += run) {
            Buffers.copyOrThrow(buffer, positionOf(done) * type.bytes, packed, done * type.bytes, run * type.bytes);
        }
        return packed;
    }

    /** Where the element lies that comes after so many others in C order. */
    private long positionOf(long ordinal) {
        long position = 0;
        for (int axis = strides.length - 1; axis >= 0; axis--) {
            position += ordinal % box.size(axis) * strides[axis];
            ordinal /= box.size(axis);
        }
        return position;
    }

    long elementAt(long[] index) {
        long element = 0;
        for (int axis = 0; axis < strides.length; axis++) {
            element += (index[axis] - box.start(axis)) * strides[axis];
        }
        return element;
    }

    long byteOffsetOf(Box part) {
        return elementAt(part.starts()) * type.bytes;
    }

    /** Describes the elements of a part in C order, counting from its first. */
    Datatype datatypeOf(Box part) {
        Datatype datatype = type.datatype;
        for (int axis = strides.length - 1; axis >= 0; axis--) {
            // Axes of length 1 are skipped, since an array may have any number of them and datatypes nest only 64 deep.
            if (part.size(axis) != 1) {
                datatype = Datatype.vectorInBytes(part.size(axis), 1, strides[axis] * type.bytes, datatype);
            }
        }
        return datatype;
    }

    /**
     * Describes the elements of several parts, counting from the start of the memory. The order depends only on the
     * parts' sizes, so sender and receiver agree on it. Parts of equal size are interleaved plane by plane, since
     * opposite faces share cache lines.
     */
    Datatype datatypeOf(List<Box> parts) {
        Map<Box, List<Box>> bySize =
                parts.stream().collect(groupingBy(part -> Box.whole(part.sizes()), LinkedHashMap::new, toList()));
        return joined(
                new long[bySize.size()],
                bySize.values().stream().map(this::planeByPlane).toArray(Datatype[]::new));
    }

    private Datatype planeByPlane(List<Box> parts) {
        long[] size = parts.getFirst().sizes();
        long planes = size[0];
        // Without rows inside a plane, interleaving would make the inner copy loops too short.
        boolean hasRows = IntStream.range(1, size.length - 1).anyMatch(axis -> size[axis] > 1);
        size[0] = hasRows ? 1 : planes;
        Datatype[] types = new Datatype[parts.size()];
        Arrays.fill(types, datatypeOf(Box.whole(size)));
        Datatype turn = joined(parts.stream().mapToLong(this::byteOffsetOf).toArray(), types);
        return hasRows ? Datatype.vectorInBytes(planes, 1, strides[0] * type.bytes, turn) : turn;
    }

    static Datatype joined(long[] offsets, Datatype[] types) {
        long[] once = new long[types.length];
        Arrays.fill(once, 1);
        return Datatype.struct(once, offsets, types);
    }
}
