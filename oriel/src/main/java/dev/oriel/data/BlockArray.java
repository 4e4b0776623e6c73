package dev.oriel.data;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.data.BlockGrid.Piece;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A distributed array in one window, which every member keeps locked for as long as the array lives. */
final class BlockArray implements DistributedArray {
    private static final Datatype DOUBLE = Datatype.of(JAVA_DOUBLE);

    /** One owner's share of a transfer, in the terms of a window. */
    private record Transfer(int owner, long offset, Datatype targetType, MemorySegment buffer, Datatype bufferType) {}

    private final Communicator communicator;
    private final BlockGrid grid;
    private final Window window;
    private final Epoch epoch;

    private BlockArray(Communicator communicator, BlockGrid grid, Window window) {
        this.communicator = communicator;
        this.grid = grid;
        this.window = window;
        epoch = window.lockAll(Assertion.NO_CHECK);
    }

    static DistributedArray create(Communicator communicator, long rows, long columns) {
        String refusal = "Rank " + communicator.rank() + " cannot create a " + rows + " x " + columns + " array: ";
        if (!Consensus.isUnanimous(communicator, rows, columns)) {
            throw new IllegalArgumentException(refusal + "another rank gave other sizes");
        }
        if (rows < 0 || columns < 0 || (rows > 0 && columns > Long.MAX_VALUE / Double.BYTES / rows)) {
            throw new IllegalArgumentException(refusal + "a size is negative or too large");
        }
        BlockGrid grid = new BlockGrid(rows, columns, communicator.size());
        Patch own = grid.blockOf(communicator.rank());
        Window window = communicator.allocate(own.rows() * own.columns() * Double.BYTES);
        try {
            return new BlockArray(communicator, grid, window);
        } catch (RuntimeException e) {
            try (window) {
                throw e;
            }
        }
    }

    @Override
    public long rows() {
        return grid.rows();
    }

    @Override
    public long columns() {
        return grid.columns();
    }

    @Override
    public Patch patchOf(int rank) {
        return grid.blockOf(rank);
    }

    @Override
    public MemorySegment local() {
        return window.local();
    }

    @Override
    public void get(Patch patch, MemorySegment destination, long rowStride) {
        List<Transfer> transfers = plan(patch, destination, rowStride);
        transfer(transfers, t -> window.get(t.owner, t.offset, t.targetType, t.buffer, t.bufferType));
    }

    @Override
    public Request getAsync(Patch patch, MemorySegment destination, long rowStride) {
        List<Request> requests = new ArrayList<>();
        startAll(
                plan(patch, destination, rowStride),
                t -> requests.add(window.getAsync(t.owner, t.offset, t.targetType, t.buffer, t.bufferType)));
        return new JointRequest(requests, patch.rows() * patch.columns() * Double.BYTES);
    }

    @Override
    public void put(Patch patch, MemorySegment source, long rowStride) {
        List<Transfer> transfers = plan(patch, source, rowStride);
        transfer(transfers, t -> window.put(t.owner, t.offset, t.targetType, t.buffer, t.bufferType));
    }

    @Override
    public void accumulate(Patch patch, MemorySegment source, long rowStride, double scale) {
        List<Transfer> transfers = plan(patch, source, rowStride);
        if (scale == 1 || transfers.isEmpty()) {
            transfer(
                    transfers, t -> window.accumulate(t.owner, t.offset, t.targetType, t.buffer, t.bufferType, Op.SUM));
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
            accumulate(patch, scaled, patch.columns(), 1);
        }
    }

    @Override
    public void sync() {
        window.flushAll();
        window.sync();
        communicator.barrier();
        window.sync();
    }

    @Override
    public void close() {
        try (window) {
            epoch.close();
        }
    }

    /** Starts all the transfers before it waits for any. The buffer is free afterwards, even if an owner has died. */
    private void transfer(List<Transfer> transfers, Consumer<Transfer> start) {
        startAll(transfers, start);
        finishAll(transfers, null);
    }

    /** If one fails, waits for those before it, so that nothing touches the buffer afterwards. */
    private void startAll(List<Transfer> transfers, Consumer<Transfer> start) {
        for (int i = 0; i < transfers.size(); i++) {
            try {
                start.accept(transfers.get(i));
            } catch (RuntimeException e) {
                finishAll(transfers.subList(0, i), e);
            }
        }
    }

    /** Throws the first failure, which may be given, once all have been waited for. */
    private void finishAll(List<Transfer> transfers, @Nullable RuntimeException failure) {
        for (Transfer transfer : transfers) {
            try {
                window.flushLocal(transfer.owner);
            } catch (RuntimeException e) {
                failure = Objects.requireNonNullElse(failure, e);
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private List<Transfer> plan(Patch patch, MemorySegment buffer, long rowStride) {
        requireFit(patch, buffer, rowStride);
        List<Transfer> transfers = new ArrayList<>();
        for (Piece piece : grid.cut(patch)) {
            Patch part = piece.patch();
            Patch block = grid.blockOf(piece.owner());
            transfers.add(new Transfer(
                    piece.owner(),
                    offsetOf(part, block, block.columns()),
                    typeOf(part, block.columns()),
                    buffer.asSlice(offsetOf(part, patch, rowStride)),
                    typeOf(part, rowStride)));
        }
        return transfers;
    }

    private void requireFit(Patch patch, MemorySegment buffer, long rowStride) {
        if (patch.rows() > rows() - patch.row() || patch.columns() > columns() - patch.column()) {
            throw new IndexOutOfBoundsException(cannotMove(patch) + "the array is " + rows() + " x " + columns());
        }
        if (rowStride < patch.columns()) {
            throw new IllegalArgumentException(
                    cannotMove(patch) + "its rows would overlap at a stride of " + rowStride);
        }
        long elements = buffer.byteSize() / Double.BYTES;
        boolean empty = patch.rows() == 0 || patch.columns() == 0;
        if (!empty && patch.rows() - 1 > Math.floorDiv(elements - patch.columns(), rowStride)) {
            throw new IndexOutOfBoundsException(cannotMove(patch) + "a buffer of " + elements
                    + " doubles is too short at a stride of " + rowStride);
        }
    }

    private String cannotMove(Patch patch) {
        return "Rank " + communicator.rank() + " cannot move " + patch + ": ";
    }

    private static long offsetOf(Patch part, Patch whole, long rowStride) {
        return ((part.row() - whole.row()) * rowStride + part.column() - whole.column()) * Double.BYTES;
    }

    private static Datatype typeOf(Patch part, long rowStride) {
        return part.rows() == 1
                ? DOUBLE.repeat(part.columns())
                : Datatype.vector(part.rows(), part.columns(), rowStride, DOUBLE);
    }
}
