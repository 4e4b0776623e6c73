package dev.oriel.data;

import dev.oriel.Communicator;
import java.util.Arrays;

/** A {@link ProcessGrid} that adds a communicator to the arithmetic of {@link GridShape}. */
record CartesianGrid(Communicator members, GridShape grid) implements ProcessGrid {
    @Override
    public ProcessGrid periodic(int... axes) {
        return new CartesianGrid(members, grid.periodic(axes));
    }

    @Override
    public boolean isPeriodic(int axis) {
        return grid.isPeriodic(axis);
    }

    @Override
    public int[] shape() {
        return grid.ranksPerAxis();
    }

    @Override
    public int[] coordinatesOf(int rank) {
        return grid.coordinatesOf(rank);
    }

    @Override
    public int rankAt(int... coordinates) {
        if (coordinates.length != grid.axes()) {
            throw new IllegalArgumentException("Rank " + members.rank() + " cannot find " + Arrays.toString(coordinates)
                    + " in " + grid + ": give one coordinate for each axis");
        }
        return grid.rankAt(Arrays.stream(coordinates).asLongStream().toArray());
    }

    @Override
    public int neighbour(int axis, int steps) {
        long[] place =
                Arrays.stream(coordinatesOf(members.rank())).asLongStream().toArray();
        place[grid.requireAxis(axis)] += steps;
        return grid.rankAt(place);
    }

    @Override
    public Communicator along(int... axes) {
        int[] first = coordinatesOf(members.rank());
        for (int axis : axes) {
            first[grid.requireAxis(axis)] = 0;
        }
        return members.split(rankAt(first), members.rank());
    }

    @Override
    public String toString() {
        return grid.toString();
    }
}
