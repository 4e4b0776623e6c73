package mpi;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A Cartesian topology. Ranks are numbered along the last dimension first. */
final class Grid implements Topology {
    private final int[] dims;
    private final boolean[] periods;
    private final long size;

    Grid(int[] dims, boolean[] periods) {
        if (periods.length < dims.length || Arrays.stream(dims).anyMatch(dim -> dim < 1)) {
            throw Errors.of(
                    MPI.ERR_DIMS,
                    "the dimensions are " + Arrays.toString(dims) + ", with " + periods.length
                            + " periods. Give each dimension a period and a size of 1 or more");
        }
        this.dims = dims.clone();
        this.periods = Arrays.copyOf(periods, dims.length);
        size = Arrays.stream(dims).asLongStream().reduce(1, Math::multiplyExact);
    }

    /** Replaces the zeros, largest first and as equal as can be, so that the product is the number of ranks. */
    static void fillIn(int ranks, int[] dims) {
        long fixed = Arrays.stream(dims).filter(dim -> dim != 0).asLongStream().reduce(1, Math::multiplyExact);
        int[] free = new int[(int) Arrays.stream(dims).filter(dim -> dim == 0).count()];
        if (ranks < 1
                || Arrays.stream(dims).anyMatch(dim -> dim < 0)
                || ranks % fixed != 0
                || (free.length == 0 && ranks != fixed)) {
            throw Errors.of(
                    MPI.ERR_DIMS,
                    ranks + " ranks do not fill a grid of " + Arrays.toString(dims) + ". Leave more dimensions at 0");
        }
        Arrays.fill(free, 1);
        for (int prime : primeFactors((int) (ranks / fixed)).reversed()) {
            free[0] *= prime;
            Arrays.sort(free);
        }
        int next = free.length;
        for (int i = 0; i < dims.length; i++) {
            dims[i] = dims[i] == 0 ? free[--next] : dims[i];
        }
    }

    private static List<Integer> primeFactors(int number) {
        List<Integer> primes = new ArrayList<>();
        int rest = number;
        for (int prime = 2; prime <= rest / prime; prime++) {
            for (; rest % prime == 0; rest /= prime) {
                primes.add(prime);
            }
        }
        if (rest > 1) {
            primes.add(rest);
        }
        return primes;
    }

    @Override
    public int kind() {
        return MPI.CART;
    }

    @Override
    public int size(int available) {
        return Topology.requireFit(size, available);
    }

    /** For each dimension, the neighbour below and the one above. */
    @Override
    public int[] sources(int rank) {
        return IntStream.range(0, 2 * dims.length)
                .map(i -> neighbour(rank, i / 2, i % 2 == 0 ? -1 : 1))
                .toArray();
    }

    CartParms describe(int rank) {
        return new CartParms(dims.clone(), periods.clone(), coordinatesOf(rank));
    }

    int[] coordinatesOf(int rank) {
        int[] coordinates = new int[dims.length];
        int rest = Topology.requireRank(rank, size);
        for (int i = dims.length - 1; i >= 0; i--) {
            coordinates[i] = rest % dims[i];
            rest /= dims[i];
        }
        return coordinates;
    }

    int rankAt(int[] coordinates) {
        int rank = coordinates.length < dims.length ? MPI.PROC_NULL : find(coordinates);
        if (rank == MPI.PROC_NULL) {
            throw Errors.of(
                    MPI.ERR_ARG,
                    Arrays.toString(coordinates) + " lies outside the grid of " + Arrays.toString(dims)
                            + ". Only periodic dimensions wrap around");
        }
        return rank;
    }

    ShiftParms shift(int rank, int direction, int steps) {
        requireDimension(direction);
        return new ShiftParms(neighbour(rank, direction, -steps), neighbour(rank, direction, steps));
    }

    Grid sub(boolean[] remain) {
        if (remain.length < dims.length) {
            throw Errors.of(
                    MPI.ERR_DIMS, "the grid has " + dims.length + " dimensions. Say of each whether it remains");
        }
        int[] kept = IntStream.range(0, dims.length).filter(i -> remain[i]).toArray();
        boolean[] keptPeriods = new boolean[kept.length];
        for (int i = 0; i < kept.length; i++) {
            keptPeriods[i] = periods[kept[i]];
        }
        return new Grid(Arrays.stream(kept).map(i -> dims[i]).toArray(), keptPeriods);
    }

    /** The ranks that differ from one only in the dimensions that remain. */
    int[] ranksBeside(int rank, boolean[] remain) {
        int[] own = coordinatesOf(rank);
        return IntStream.range(0, (int) size)
                .filter(other -> {
                    int[] theirs = coordinatesOf(other);
                    return IntStream.range(0, dims.length).allMatch(i -> remain[i] || theirs[i] == own[i]);
                })
                .toArray();
    }

    private int neighbour(int rank, int direction, int steps) {
        int[] coordinates = coordinatesOf(rank);
        coordinates[direction] += periods[direction] ? steps % dims[direction] : steps;
        return find(coordinates);
    }

    private int find(int[] coordinates) {
        int rank = 0;
        for (int i = 0; i < dims.length; i++) {
            int wrapped = Math.floorMod(coordinates[i], dims[i]);
            if (wrapped != coordinates[i] && !periods[i]) {
                return MPI.PROC_NULL;
            }
            rank = rank * dims[i] + wrapped;
        }
        return rank;
    }

    private void requireDimension(int direction) {
        if (direction < 0 || direction >= dims.length) {
            throw Errors.of(
                    MPI.ERR_DIMS,
                    "the grid has no dimension " + direction + ". Give one from 0 to " + (dims.length - 1));
        }
    }
}
