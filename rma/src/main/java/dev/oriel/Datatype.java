package dev.oriel;

import dev.oriel.datatype.Datatypes;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/**
 * A sequence of elements and where each lies, relative to a base: the start of a segment, or an offset in a window. It
 * describes all that one call moves, so there is no count beside it; see {@link #repeat}. Datatypes are immutable and
 * need no commit and no free. Only the factories here make them.
 *
 * <p>As in MPI, a type has a <i>size</i>, the bytes of its data, and an <i>extent</i>, the distance from one copy to
 * the next when it is repeated. Counts, lengths, strides and displacements are in <b>extents of the element type</b>,
 * except where a name says bytes. Strides and displacements may be negative or zero, but a type that is written to must
 * not name a byte twice.
 *
 * {@snippet :
 * Datatype column = Datatype.vector(rows, 1, columns, Datatype.of(JAVA_DOUBLE));
 * window.put(rank, 8 * j, column, values); // contiguous values become column j of the target's matrix
 * }
 *
 * <p>Every factory throws {@link IllegalArgumentException} if a count or a length is negative, arrays differ in length,
 * a size or an offset overflows a {@code long}, or types are nested more than 64 deep.
 */
public interface Datatype {
    /**
     * Returns the type of a value, a sequence or a struct. Padding is skipped: it counts in the extent but not in the
     * size. Bytes move as they are, so values of different byte order are different elements.
     *
     * @throws IllegalArgumentException if the layout holds a union
     */
    static Datatype of(MemoryLayout layout) {
        return Datatypes.of(layout);
    }

    /**
     * Returns {@code count} blocks of {@code blockLength} elements, whose starts are {@code stride} elements apart. It
     * takes constant memory, whatever the count.
     */
    static Datatype vector(long count, long blockLength, long stride, Datatype element) {
        return Datatypes.vector(count, blockLength, stride, element);
    }

    /** Returns a {@linkplain #vector vector} whose blocks start {@code strideBytes} bytes apart. */
    static Datatype vectorInBytes(long count, long blockLength, long strideBytes, Datatype element) {
        return Datatypes.vectorInBytes(count, blockLength, strideBytes, element);
    }

    /** Returns blocks of {@code blockLengths[i]} elements, each {@code displacements[i]} elements from the base. */
    static Datatype indexed(long[] blockLengths, long[] displacements, Datatype element) {
        return Datatypes.indexed(blockLengths, displacements, element);
    }

    /** Returns blocks of {@code blockLengths[i]} elements, each {@code byteDisplacements[i]} bytes from the base. */
    static Datatype indexedInBytes(long[] blockLengths, long[] byteDisplacements, Datatype element) {
        return Datatypes.indexedInBytes(blockLengths, byteDisplacements, element);
    }

    /**
     * Returns blocks of {@code blockLengths[i]} copies of {@code types[i]} that start {@code byteDisplacements[i]}
     * bytes from the base. No padding is added at the end: set the extent with {@link #resized}, or use {@link #of}.
     */
    static Datatype struct(long[] blockLengths, long[] byteDisplacements, Datatype[] types) {
        return Datatypes.struct(blockLengths, byteDisplacements, types);
    }

    /**
     * Returns a box within a row-major array. Its base and its extent are those of the whole array.
     *
     * @param sizes the array's length in each dimension; the last one varies fastest
     * @param subsizes the box's length in each dimension
     * @param starts the box's first index in each dimension
     * @throws IllegalArgumentException if there is no dimension, or the box leaves the array
     */
    static Datatype subarray(long[] sizes, long[] subsizes, long[] starts, Datatype element) {
        return Datatypes.subarray(sizes, subsizes, starts, element);
    }

    /**
     * Returns the same elements in the same places, with another lower bound and extent, so that copies lie {@code
     * byteExtent} apart.
     *
     * @throws IllegalArgumentException if the extent is negative
     */
    static Datatype resized(long byteLowerBound, long byteExtent, Datatype type) {
        return Datatypes.resized(byteLowerBound, byteExtent, type);
    }

    /**
     * Returns {@code count} copies of this type, each one extent after the last.
     *
     * @throws IllegalArgumentException if the count is negative, or the result is too large or too deep
     */
    Datatype repeat(long count);

    /** Returns the number of bytes that this type moves. */
    long byteSize();

    /** Returns the distance in bytes from one copy of this type to the next. */
    long byteExtent();

    /**
     * Copies the elements of {@code source} that this type names to the start of {@code packed}, back to back, as a
     * message carries them.
     *
     * @throws IndexOutOfBoundsException if this type leaves the source, or {@code packed} is shorter than its size
     */
    void pack(MemorySegment source, MemorySegment packed);

    /**
     * Copies all of {@code packed} to the places in {@code destination} that this type names. Fewer bytes than its size
     * fill the first of them.
     *
     * @throws IndexOutOfBoundsException if this type leaves the destination, or {@code packed} is longer than its size
     */
    void unpack(MemorySegment packed, MemorySegment destination);
}
