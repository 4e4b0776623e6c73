package dev.oriel.data;

import dev.oriel.Communicator;
import dev.oriel.data.common.Consensus;
import dev.oriel.data.common.ElementType;
import java.lang.foreign.MemoryLayout;
import java.util.Arrays;
import java.util.SortedSet;
import java.util.TreeSet;

/** Checks each argument when it is given, and compares the members' descriptions when the array is created. */
final class ArrayBuilder implements GlobalArray.Builder {
    /**
     * Each piece of the ghosts needs a datatype. This limit is reached only with a dozen periodic axes, or with ghosts
     * that wrap around the array many times.
     */
    private static final int MAX_GHOST_PIECES = 1 << 18;

    private final MemoryLayout element;
    private final ElementType type;
    private final long[] shape;
    private final SortedSet<Integer> periodic = new TreeSet<>();
    private int[] ranksPerAxis;
    private int ghosts;

    ArrayBuilder(MemoryLayout element, long[] shape) {
        this.element = element;
        this.shape = shape.clone();
        type = ElementType.of(element);
        ranksPerAxis = new int[shape.length];
        if (shape.length == 0 || Arrays.stream(shape).anyMatch(length -> length < 0)) {
            throw new IllegalArgumentException("An array cannot have the shape " + Arrays.toString(shape)
                    + ": give at least one length, and none that is negative");
        }
    }

    @Override
    public ArrayBuilder ghosts(int width) {
        if (width < 0) {
            throw new IllegalArgumentException("An array cannot have " + width + " layers of ghosts");
        }
        ghosts = width;
        return this;
    }

    @Override
    public ArrayBuilder periodic(int... axes) {
        for (int axis : axes) {
            if (axis < 0 || axis >= shape.length) {
                throw new IndexOutOfBoundsException(
                        "Axis " + axis + " cannot be periodic: the axes are 0 to " + (shape.length - 1));
            }
        }
        Arrays.stream(axes).forEach(periodic::add);
        return this;
    }

    @Override
    public ArrayBuilder grid(int... ranksPerAxis) {
        if (ranksPerAxis.length != shape.length || Arrays.stream(ranksPerAxis).anyMatch(ranks -> ranks < 0)) {
            throw new IllegalArgumentException("An array of shape " + Arrays.toString(shape) + " cannot have the grid "
                    + Arrays.toString(ranksPerAxis) + ": give a number of ranks, or 0, for each axis");
        }
        this.ranksPerAxis = ranksPerAxis.clone();
        return this;
    }

    @Override
    public BlockArray create(Communicator members) {
        return Consensus.call(members, "create an array", () -> createOn(members));
    }

    private BlockArray createOn(Communicator members) {
        Consensus.requireSame(members, "create an array", toString());
        GridShape grid = GridShape.choose(members.size(), ranksPerAxis, shape)
                .periodic(periodic.stream().mapToInt(axis -> axis).toArray());
        Decomposition blocks = new Decomposition(shape, grid, ghosts);
        String refusal = "Rank " + members.rank() + " cannot create an array of " + this + ": ";
        if (overflows()) {
            throw new IllegalArgumentException(refusal + "its bytes overflow a long");
        }
        if (blocks.maxPieces() > MAX_GHOST_PIECES) {
            throw new IllegalArgumentException(refusal + "a box's ghosts would consist of more than " + MAX_GHOST_PIECES
                    + " pieces. Take fewer layers, or fewer periodic axes");
        }
        return BlockArray.create(members, element, blocks);
    }

    @Override
    public String toString() {
        return type + " " + Arrays.toString(shape) + " with ghosts " + ghosts + ", periodic " + periodic + " and grid "
                + Arrays.toString(ranksPerAxis);
    }

    private boolean overflows() {
        try {
            long[] padded = Arrays.stream(shape)
                    .map(length -> Math.addExact(length, 2L * ghosts))
                    .toArray();
            // A box with ghosts also needs two receive buffers and some padding.
            long bytesEach = ghosts == 0 ? type.bytes : 4 * type.bytes;
            return Box.whole(padded).elements() > Long.MAX_VALUE / bytesEach;
        } catch (ArithmeticException e) {
            return true;
        }
    }
}
