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
import dev.oriel.ffm.jdk.HeapArrays;
import dev.oriel.spi.CollectiveCalls;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * A {@link GlobalArray} in one window, on which each member holds {@code lockAll} until it closes the array. This class
 * checks the arguments, and others move the data.
 */
final class BlockArray implements GlobalArray {
    private final Communicator members;
    private final MemoryLayout element;
    private final ElementType type;
    private final Decomposition blocks;
    private final Window window;
    private final Epoch epoch;
    private final StridedLayout layout;
    private final MemorySegment local;
    private final Transfers transfers;
    private final GhostExchange ghosts;

    private BlockArray(Communicator members, MemoryLayout element, Decomposition blocks, Window window) {
        this.members = members;
        this.element = element;
        this.blocks = blocks;
        this.window = window;
        type = ElementType.of(element);
        epoch = window.lockAll(Assertion.NO_CHECK);
        layout = StridedLayout.dense(type, blocks.withGhosts(members.rank()));
        local = window.local().asSlice(0, layout.box().elements() * type.bytes);
        transfers = new Transfers(window, type, blocks, members.rank());
        ghosts = new GhostExchange(window, type, blocks, members.rank());
    }

    static BlockArray create(Communicator members, MemoryLayout element, Decomposition blocks) {
        Window window =
                members.allocate(new GhostBuffers(ElementType.of(element), blocks, members.rank()).windowBytes());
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
        return layout.strides();
    }

    @Override
    public long localIndex(long... index) {
        requireIndex(index, layout.box(), "its box and ghosts are ");
        return layout.elementAt(index);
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
    public void get(Box box, MemorySegment destination, long... strides) {
        transfers.get(box, destination, requireFit(box, requireWritable(destination), strides));
    }

    @Override
    public Request getAsync(Box box, MemorySegment destination, long... strides) {
        return transfers.getAsync(box, destination, requireFit(box, requireWritable(destination), strides));
    }

    @Override
    public void put(Box box, MemorySegment source, long... strides) {
        transfers.put(box, source, requireFit(box, source, strides));
    }

    @Override
    public void accumulate(Box box, MemorySegment source, Op op, long... strides) {
        transfers.accumulate(box, source, requireFit(box, source, strides), requireOperator(op));
    }

    @Override
    public void accumulate(Box box, MemorySegment source, double scale, long... strides) {
        StridedLayout layout = requireFit(box, source, strides);
        requireScale(scale);
        if (scale == 1) {
            transfers.accumulate(box, source, layout, Op.SUM);
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment scaled = layout.pack(source, arena);
            Scaling.multiply(type, scaled, scale);
            transfers.accumulate(box, scaled, StridedLayout.dense(type, box), Op.SUM);
        }
    }

    @Override
    public void gather(long[] flatIndices, MemorySegment destination) {
        requireFit(flatIndices, requireWritable(destination));
        new GatherScatter(transfers, type, blocks).gather(flatIndices, destination);
    }

    @Override
    public void scatter(long[] flatIndices, MemorySegment source, Op op) {
        requireFit(flatIndices, source);
        new GatherScatter(transfers, type, blocks).scatter(flatIndices, source, requireOperator(op));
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
                syncAfter(call, () -> source.transfers.get(boxOf(members.rank()), local, layout));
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

    /** Runs a step and then syncs. The reduction that checks the step on all members also acts as the barrier. */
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

    private StridedLayout requireFit(Box box, MemorySegment buffer, long[] strides) {
        Box whole = blocks.whole();
        if (box.dimensions() != whole.dimensions()) {
            throw new IllegalArgumentException(cannot("move " + box) + "the array has " + whole.dimensions() + " axes");
        }
        for (int axis = 0; axis < box.dimensions(); axis++) {
            if (box.end(axis) > whole.size(axis)) {
                throw new IndexOutOfBoundsException(cannot("move " + box) + "the array is " + whole);
            }
        }
        StridedLayout layout = strides.length == 0 ? StridedLayout.dense(type, box) : requireStrides(box, strides);
        requireRoom(layout.span(), buffer);
        return layout;
    }

    private StridedLayout requireStrides(Box box, long[] given) {
        int axes = box.dimensions();
        if (given.length != axes && given.length != axes - 1) {
            throw badStrides(box, given, "give one for each of the " + axes + " axes, or for each but the last");
        }
        if (Arrays.stream(given).anyMatch(stride -> stride < 0)) {
            throw badStrides(box, given, "a stride cannot be negative");
        }
        long[] strides = Arrays.copyOf(given, axes);
        Arrays.fill(strides, given.length, axes, 1);
        StridedLayout layout = new StridedLayout(type, box, strides);
        if (!layout.hasNestedAxes()) {
            throw badStrides(
                    box,
                    given,
                    "its rows would overlap or interleave. A stride is the distance in elements from one index of an"
                            + " axis to the next; a dense buffer has "
                            + Arrays.toString(StridedLayout.dense(type, box).strides()));
        }
        return layout;
    }

    private IllegalArgumentException badStrides(Box box, long[] strides, String cause) {
        return new IllegalArgumentException(
                cannot("move " + box + " with the strides " + Arrays.toString(strides)) + cause);
    }

    private void requireScale(double scale) {
        if (type == ElementType.BOOLEAN) {
            throw new IllegalArgumentException(
                    cannot("add to " + this) + "booleans have no sum. Accumulate with Op.OR");
        }
        boolean isLong = scale == Math.rint(scale) && scale >= -0x1p63 && scale < 0x1p63;
        if (!isLong && !type.isFloatingPoint()) {
            throw new IllegalArgumentException(cannot("add " + scale + " times a buffer to " + this)
                    + "the scale for integers must be a whole number in the range of a long");
        }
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
        String mismatch = HeapArrays.mismatch(buffer, type.value);
        if (mismatch != null) {
            throw new IllegalArgumentException(cannot("move elements of " + this) + mismatch);
        }
        if (buffer.byteSize() / type.bytes < elements) {
            throw new IndexOutOfBoundsException(cannot("move elements of " + this)
                    + "the buffer is too short. It holds " + buffer.byteSize() / type.bytes + " elements in "
                    + buffer.byteSize() + " bytes, and needs " + elements);
        }
    }

    private MemorySegment requireWritable(MemorySegment destination) {
        if (destination.isReadOnly()) {
            throw new IllegalArgumentException(cannot("fetch elements") + "the destination is read-only");
        }
        return destination;
    }

    /** The window takes a complex number for two real ones, so those are checked here. It checks all other elements. */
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
