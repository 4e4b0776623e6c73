package dev.oriel.data;

import dev.oriel.Communicator;
import java.util.Arrays;

/**
 * The members of a communicator, laid out on a grid like MPI's Cartesian topology. The order is row-major: the last
 * coordinate varies fastest. It is immutable, and only {@link #along} communicates. Naming an axis that the grid lacks
 * throws an {@link IndexOutOfBoundsException}.
 *
 * {@snippet :
 * ProcessGrid grid = ProcessGrid.of(world, 0, 0).periodic(1);
 * world.sendReceive(grid.neighbour(1, 1), edge, grid.neighbour(1, -1), halo, 0);
 * }
 */
public interface ProcessGrid {
    /**
     * Returns a grid with no periodic axis.
     *
     * @param ranksPerAxis the number of ranks along each axis. Oriel chooses those given as 0, as equal as it can and
     *     the larger ones first
     * @throws IllegalArgumentException if there is no axis, a number is negative, or no such grid has exactly the
     *     communicator's size
     */
    static ProcessGrid of(Communicator members, int... ranksPerAxis) {
        long[] cube = new long[ranksPerAxis.length];
        Arrays.fill(cube, 1);
        return new CartesianGrid(members, GridShape.choose(members.size(), ranksPerAxis, cube));
    }

    /** Returns a grid like this one, in which these axes wrap around too. */
    ProcessGrid periodic(int... axes);

    /** Returns whether an axis wraps around. */
    boolean isPeriodic(int axis);

    /** Returns the communicator whose ranks these are. */
    Communicator members();

    /** Returns the number of ranks along each axis. */
    int[] shape();

    /**
     * Returns a rank's place along each axis.
     *
     * @throws IndexOutOfBoundsException if the rank is not a member
     */
    int[] coordinatesOf(int rank);

    /**
     * Returns the rank at a place. Past an edge a periodic axis wraps around, and any other gives {@link
     * Communicator#NO_RANK}.
     *
     * @throws IllegalArgumentException unless there is one coordinate for each axis
     */
    int rankAt(int... coordinates);

    /** Returns the rank some steps from this one along an axis, forwards or backwards, as {@link #rankAt} does. */
    int neighbour(int axis, int steps);

    /**
     * Returns a communicator of the ranks whose coordinates differ from this rank's along these axes only: its row,
     * column or plane, in the grid's order. The caller closes it. Collective.
     */
    Communicator along(int... axes);
}
