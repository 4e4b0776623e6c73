package dev.oriel.data;

import dev.oriel.Communicator;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Request;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;

/**
 * A matrix of doubles of which each member of a communicator owns one rectangular block. Any member reads, writes or
 * adds to any rectangle, without epochs and without the owners' help. A rectangle that spans several owners moves as one
 * operation to each. All indices, sizes and strides count elements.
 *
 * {@snippet :
 * try (DistributedArray matrix = DistributedArray.create(world, 1000, 1000)) {
 *     double[] tile = new double[10 * 10];
 *     Arrays.fill(tile, 1);
 *     matrix.accumulate(new Patch(495, 495, 10, 10), MemorySegment.ofArray(tile), 10, 1);
 *     matrix.sync();
 * }
 * }
 *
 * <p>Puts, accumulates and stores to {@link #local()} are certain to be visible only after {@link #sync()}, also to the
 * rank that made them. Between two syncs, an element may be read by many, or accumulated into by many, or written once.
 *
 * <p>A buffer holds a patch row by row, with {@code rowStride} elements from the start of one row to the start of the
 * next. Any segment but a Java array of another type may be a buffer, and any thread may call. Besides the exceptions of a {@link Window}, a transfer
 * throws these before anything is sent:
 *
 * <ul>
 *   <li>{@link IndexOutOfBoundsException} if the patch leaves the array, or the buffer is too short;
 *   <li>{@link IllegalArgumentException} if the stride is less than the patch's columns, or a destination is read-only.
 * </ul>
 */
public interface DistributedArray extends AutoCloseable {
    /**
     * A rectangle of an array, which may be empty.
     *
     * @param row its first row
     * @param column its first column
     * @param rows its height
     * @param columns its width
     */
    record Patch(long row, long column, long rows, long columns) {
        /**
         * Creates a patch.
         *
         * @throws IllegalArgumentException if a component is negative
         */
        public Patch {
            if (row < 0 || column < 0 || rows < 0 || columns < 0) {
                throw new IllegalArgumentException("A patch cannot have a negative position or size: " + rows + " x "
                        + columns + " at row " + row + ", column " + column);
            }
        }
    }

    /**
     * Creates an array of zeroes, cut into blocks that are as nearly square as the number of members allows. Collective.
     *
     * @throws IllegalArgumentException on all members, if they give different sizes, a size is negative, or the array's
     *     bytes overflow a {@code long}
     * @throws OutOfResourcesException on all members, if any lacks the memory
     */
    static DistributedArray create(Communicator communicator, long rows, long columns) {
        return MatrixView.create(communicator, rows, columns);
    }

    /** Returns the array of which this is a view, for its files and checkpoints. Closing either closes both. */
    default GlobalArray asGlobalArray() {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement asGlobalArray");
    }

    /** Returns the height of the whole array. */
    long rows();

    /** Returns the width of the whole array. */
    long columns();

    /**
     * Returns the block that a rank owns. In a small array it may be empty.
     *
     * @throws IndexOutOfBoundsException if the rank is not a member
     */
    Patch patchOf(int rank);

    /** Returns this rank's block, row by row with no gaps, for plain loads and stores. It dies with {@link #close()}. */
    MemorySegment local();

    /** Copies a patch into {@code destination}, and waits for it. */
    void get(Patch patch, MemorySegment destination, long rowStride);

    /** Begins a {@link #get}. The request completes when all of the patch has arrived. */
    Request getAsync(Patch patch, MemorySegment destination, long rowStride);

    /** Copies {@code source} into a patch. The source is free on return. */
    void put(Patch patch, MemorySegment source, long rowStride);

    /**
     * Adds {@code scale} times {@code source} to a patch. Each element changes atomically. The source is free on return.
     */
    void accumulate(Patch patch, MemorySegment source, long rowStride, double scale);

    /** Completes every member's earlier transfers and stores, and makes them visible to all. Collective. */
    void sync();

    /**
     * Completes this rank's transfers and leaves the array, without waiting for any other rank's program. Its block
     * serves the others until all have closed. A second call does nothing.
     */
    @Override
    void close();
}
