package dev.oriel.data;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.data.common.Consensus;
import dev.oriel.data.common.ElementType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A two-dimensional array of doubles without ghosts, whose buffers have a row stride. */
record MatrixView(BlockArray array, long rows, long columns) implements DistributedArray {
    static DistributedArray create(Communicator members, long rows, long columns) {
        // A size that only one rank gets wrong is refused on all.
        Consensus.requireSame(members, "create an array", rows + " x " + columns);
        return new MatrixView(new ArrayBuilder(JAVA_DOUBLE, new long[] {rows, columns}).create(members), rows, columns);
    }

    @Override
    public GlobalArray asGlobalArray() {
        return array;
    }

    @Override
    public Patch patchOf(int rank) {
        Box box = array.boxOf(rank);
        return new Patch(box.start(0), box.start(1), box.size(0), box.size(1));
    }

    @Override
    public MemorySegment local() {
        return array.local();
    }

    @Override
    public void get(Patch patch, MemorySegment destination, long rowStride) {
        Storage storage = requireFit(patch, destination, rowStride);
        array.transfers().get(storage.box(), destination, storage);
    }

    @Override
    public Request getAsync(Patch patch, MemorySegment destination, long rowStride) {
        Storage storage = requireFit(patch, destination, rowStride);
        return array.transfers().getAsync(storage.box(), destination, storage);
    }

    @Override
    public void put(Patch patch, MemorySegment source, long rowStride) {
        Storage storage = requireFit(patch, source, rowStride);
        array.transfers().put(storage.box(), source, storage);
    }

    @Override
    public void accumulate(Patch patch, MemorySegment source, long rowStride, double scale) {
        Storage storage = requireFit(patch, source, rowStride);
        if (scale == 1 || storage.box().elements() == 0) {
            array.transfers().accumulate(storage.box(), source, storage, Op.SUM);
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment scaled = arena.allocate(JAVA_DOUBLE, patch.rows() * patch.columns());
            for (long row = 0; row < patch.rows(); row++) {
                for (long column = 0; column < patch.columns(); column++) {
                    double value = source.getAtIndex(JAVA_DOUBLE_UNALIGNED, row * rowStride + column);
                    scaled.setAtIndex(JAVA_DOUBLE, row * patch.columns() + column, scale * value);
                }
            }
            array.accumulate(storage.box(), scaled, Op.SUM);
        }
    }

    @Override
    public void sync() {
        array.sync();
    }

    @Override
    public void close() {
        array.close();
    }

    private Storage requireFit(Patch patch, MemorySegment buffer, long rowStride) {
        if (patch.rows() > rows - patch.row() || patch.columns() > columns - patch.column()) {
            throw new IndexOutOfBoundsException(cannotMove(patch) + "the array is " + rows + " x " + columns);
        }
        if (rowStride < patch.columns()) {
            throw new IllegalArgumentException(
                    cannotMove(patch) + "its rows would overlap at a stride of " + rowStride);
        }
        array.requireHolds(buffer);
        long elements = buffer.byteSize() / Double.BYTES;
        boolean empty = patch.rows() == 0 || patch.columns() == 0;
        if (!empty && patch.rows() - 1 > Math.floorDiv(elements - patch.columns(), rowStride)) {
            throw new IndexOutOfBoundsException(cannotMove(patch) + "a buffer of " + elements
                    + " doubles is too short at a stride of " + rowStride);
        }
        Box box = new Box(new long[] {patch.row(), patch.column()}, new long[] {patch.rows(), patch.columns()});
        return new Storage(ElementType.DOUBLE, box, new long[] {rowStride, 1});
    }

    private String cannotMove(Patch patch) {
        return "Rank " + array.members().rank() + " cannot move " + patch + ": ";
    }
}
