package dev.oriel.data;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.oriel.Datatype;
import dev.oriel.data.common.ElementType;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Where the elements of a box lie in a piece of memory. Strides count elements. */
final class Storage {
    private final ElementType type;
    private final Box box;
    private final long[] strides;

    Storage(ElementType type, Box box, long[] strides) {
        this.type = type;
        this.box = box;
        this.strides = strides;
    }

    /** With no gaps, in C order. */
    static Storage dense(ElementType type, Box box) {
        long[] strides = new long[box.dimensions()];
        long stride = 1;
        for (int axis = strides.length - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= box.size(axis);
        }
        return new Storage(type, box, strides);
    }

    Box box() {
        return box;
    }

    long[] strides() {
        return strides.clone();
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

    /** Names the elements of a part in C order, counting from its first. */
    Datatype datatypeOf(Box part) {
        Datatype datatype = type.datatype;
        for (int axis = strides.length - 1; axis >= 0; axis--) {
            // Datatypes nest only so deep, and an array may have any number of axes of length 1.
            if (part.size(axis) != 1) {
                datatype = Datatype.vectorInBytes(part.size(axis), 1, strides[axis] * type.bytes, datatype);
            }
        }
        return datatype;
    }

    /**
     * Names the elements of several parts, counting from the first of the storage. Their order depends on the parts'
     * sizes alone. Parts of one size take turns plane by plane, since opposite faces share their cache lines.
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
        // Taking turns row by row would leave no loop of any length.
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
