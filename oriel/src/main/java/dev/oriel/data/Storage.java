package dev.oriel.data;

import dev.oriel.Datatype;
import dev.oriel.data.common.ElementType;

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
}
