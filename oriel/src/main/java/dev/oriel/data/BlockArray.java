package dev.oriel.data;

import static java.util.Objects.requireNonNull;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.data.common.Consensus;
import dev.oriel.data.common.ElementType;
import dev.oriel.data.file.NpyFiles;
import dev.oriel.memory.HeapArrays;
import dev.oriel.recovery.CollectiveCalls;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;

/** An array in one window, which every member keeps locked for as long as the array lives. It checks the arguments. */
final class BlockArray implements GlobalArray {
    private final Communicator members;
    private final MemoryLayout element;
    private final ElementType type;
    private final BlockGrid blocks;
    private final Window window;
    private final Epoch epoch;
    private final Storage storage;
    private final MemorySegment local;
    private final Transfers transfers;
    private final GhostExchange ghosts;

    private BlockArray(Communicator members, MemoryLayout element, BlockGrid blocks, Window window) {
        this.members = members;
        this.element = element;
        this.blocks = blocks;
        this.window = window;
        type = ElementType.of(element);
        epoch = window.lockAll(Assertion.NO_CHECK);
        storage = Storage.dense(type, blocks.withGhosts(members.rank()));
        local = window.local().asSlice(0, storage.box().elements() * type.bytes);
        transfers = new Transfers(window, type, blocks, members.rank());
        ghosts = new GhostExchange(window, type, blocks, members.rank());
    }

    static BlockArray create(Communicator members, MemoryLayout element, BlockGrid blocks) {
        Window window = members.allocate(new Inboxes(ElementType.of(element), blocks, members.rank()).windowBytes());
        try {
            return new BlockArray(members, element, blocks, window);
        } catch (RuntimeException e) {
            try (window) {
                throw e;
            }
        }
    }

    static BlockArray of(GlobalArray array) {
        if (requireNonNull(array, "array") instanceof BlockArray own) {
            return own;
        }
        throw new IllegalArgumentException("Only a GlobalArray.Builder makes arrays, not " + array.getClass());
    }

    Communicator members() {
        return members;
    }

    /** Moves data without checking the arguments. */
    Transfers transfers() {
        return transfers;
    }

    /** Throws if a buffer is a Java array of another type than the elements. */
    void requireHolds(MemorySegment buffer) {
        String mismatch = HeapArrays.mismatch(buffer, type.value);
        if (mismatch != null) {
            throw new IllegalArgumentException(cannot("move elements of " + this) + mismatch);
        }
    }

    @Override
    public MemoryLayout element() {
        return element;
    }

    @Override
    public long[] shape() {
        return blocks.whole().sizes();
    }

    @Override
    public ProcessGrid grid() {
        return new CartesianGrid(members, blocks.grid());
    }

    @Override
    public int ghostWidth() {
        return blocks.ghosts();
    }

    @Override
    public Box boxOf(int rank) {
        return blocks.blockOf(rank);
    }

    @Override
    public int ownerOf(long... index) {
        requireIndex(index, blocks.whole(), "the array is ");
        return blocks.ownerOf(index);
    }

    @Override
    public MemorySegment local() {
        return local;
    }

    @Override
    public long[] localStrides() {
        return storage.strides();
    }

    @Override
    public long localIndex(long... index) {
        requireIndex(index, storage.box(), "its box and ghosts are ");
        return storage.elementAt(index);
    }

    @Override
    public void updateGhosts() {
        requireOpen("update the ghosts");
        ghosts.update();
    }

    @Override
    public Request updateGhostsAsync() {
        requireOpen("update the ghosts");
        return new GhostRequest(ghosts, ghosts.startAsync());
    }

    @Override
    public void get(Box box, MemorySegment destination) {
        transfers.get(box, destination, requireFit(box, requireWritable(destination)));
    }

    @Override
    public Request getAsync(Box box, MemorySegment destination) {
        return transfers.getAsync(box, destination, requireFit(box, requireWritable(destination)));
    }

    @Override
    public void put(Box box, MemorySegment source) {
        transfers.put(box, source, requireFit(box, source));
    }

    @Override
    public void accumulate(Box box, MemorySegment source, Op op) {
        transfers.accumulate(box, source, requireFit(box, source), requireOperator(op));
    }

    @Override
    public void gather(long[] flatIndices, MemorySegment destination) {
        requireFit(flatIndices, requireWritable(destination));
        new ScatteredAccess(transfers, type, blocks).gather(flatIndices, destination);
    }

    @Override
    public void scatter(long[] flatIndices, MemorySegment source, Op op) {
        requireFit(flatIndices, source);
        new ScatteredAccess(transfers, type, blocks).scatter(flatIndices, source, requireOperator(op));
    }

    @Override
    public void copyFrom(GlobalArray other) {
        BlockArray source = of(other);
        if (source.type != type || !Arrays.equals(source.shape(), shape()) || source.members.size() != members.size()) {
            throw new IllegalArgumentException(cannot("copy " + source + " on " + source.members.size() + " ranks into "
                            + this + " on " + members.size())
                    + "they must agree in element, shape and ranks");
        }
        String call = "copy an array";
        Consensus.run(members, call, () -> {
            source.syncAfter(call, window::flushAll);
            if (!source.equals(this)) {
                syncAfter(call, () -> source.transfers.get(boxOf(members.rank()), local, storage));
            }
        });
    }

    @Override
    public void sync() {
        Consensus.run(members, "sync", () -> syncAfter("sync", () -> {}));
    }

    @Override
    public void save(Path file) {
        Consensus.run(members, "save", () -> NpyFiles.save(this, file));
    }

    @Override
    public void load(Path file) {
        Consensus.run(members, "load", () -> NpyFiles.load(this, file));
    }

    @Override
    public void close() {
        try (window) {
            epoch.close();
        }
    }

    @Override
    public String toString() {
        return ElementType.describe(this);
    }

    /** The members' vote on the step is the barrier as well. */
    private void syncAfter(String call, Consensus.Step step) {
        Consensus.everywhere(members, call, () -> {
            requireOpen(call);
            step.run();
            window.flushAll();
            window.sync();
        });
        try {
            window.sync();
        } catch (RuntimeException closedMeanwhile) {
            CollectiveCalls.giveUp(members, call, closedMeanwhile);
            throw closedMeanwhile;
        }
    }

    private void requireOpen(String call) {
        if (!local.scope().isAlive()) {
            throw new IllegalStateException(cannot(call) + "the array is closed");
        }
    }

    private void requireIndex(long[] index, Box within, String naming) {
        if (!within.contains(index)) {
            String message = cannot("find the index " + Arrays.toString(index)) + naming + within;
            throw index.length == within.dimensions()
                    ? new IndexOutOfBoundsException(message)
                    : new IllegalArgumentException(message);
        }
    }

    private Storage requireFit(Box box, MemorySegment buffer) {
        Box whole = blocks.whole();
        if (box.dimensions() != whole.dimensions()) {
            throw new IllegalArgumentException(cannot("move " + box) + "the array has " + whole.dimensions() + " axes");
        }
        for (int axis = 0; axis < box.dimensions(); axis++) {
            if (box.end(axis) > whole.size(axis)) {
                throw new IndexOutOfBoundsException(cannot("move " + box) + "the array is " + whole);
            }
        }
        requireRoom(box.elements(), buffer);
        return Storage.dense(type, box);
    }

    private void requireFit(long[] flatIndices, MemorySegment buffer) {
        long elements = blocks.whole().elements();
        for (long index : flatIndices) {
            if (index < 0 || index >= elements) {
                throw new IndexOutOfBoundsException(
                        cannot("find the flat index " + index) + "the array has " + elements + " elements");
            }
        }
        requireRoom(flatIndices.length, buffer);
    }

    private void requireRoom(long elements, MemorySegment buffer) {
        requireOpen("move elements");
        requireHolds(buffer);
        if (buffer.byteSize() / type.bytes < elements) {
            throw new IndexOutOfBoundsException(cannot("move " + elements + " elements of " + type) + "they need "
                    + elements * type.bytes + " bytes, and the buffer has " + buffer.byteSize());
        }
    }

    private MemorySegment requireWritable(MemorySegment destination) {
        if (destination.isReadOnly()) {
            throw new IllegalArgumentException(cannot("fetch elements") + "the destination is read-only");
        }
        return destination;
    }

    /** The window sees a complex number as two values, and checks the rest. */
    private Op requireOperator(Op op) {
        if (requireNonNull(op, "op") != Op.SUM && op != Op.REPLACE && op != Op.NO_OP && type.isComplex()) {
            throw new IllegalArgumentException(cannot("apply " + op) + "complex numbers take only SUM and REPLACE");
        }
        return op;
    }

    private String cannot(String call) {
        return "Rank " + members.rank() + " cannot " + call + ": ";
    }
}
