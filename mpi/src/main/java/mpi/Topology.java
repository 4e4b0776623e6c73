package mpi;

/** Who is whose neighbour in a communicator. Immutable. */
sealed interface Topology permits Grid, Graph, DistGraph {
    /** One of {@link MPI#CART}, {@link MPI#GRAPH} and {@link MPI#DIST_GRAPH}. */
    int kind();

    /** How many of the available ranks it takes. Throws if it needs more. */
    int size(int available);

    int[] sources(int rank);

    default int[] destinations(int rank) {
        return sources(rank);
    }

    static int requireFit(long needed, int available) {
        if (needed > available) {
            throw Errors.of(
                    MPI.ERR_ARG,
                    "the topology has " + needed + " ranks, and the communicator only " + available
                            + ". Start more ranks, or make it smaller");
        }
        return (int) needed;
    }

    static int requireRank(int rank, long size) {
        if (rank < 0 || rank >= size) {
            throw Errors.of(MPI.ERR_RANK, "there is no rank " + rank + ". Give one from 0 to " + (size - 1));
        }
        return rank;
    }
}
