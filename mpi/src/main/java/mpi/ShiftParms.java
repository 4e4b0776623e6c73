package mpi;

/** The two ranks of a shift along a grid. Beyond an edge that does not wrap around lies {@link MPI#PROC_NULL}. */
public final class ShiftParms {
    public int rank_source;
    public int rank_dest;

    ShiftParms(int source, int dest) {
        rank_source = source;
        rank_dest = dest;
    }

    public int getRankSource() {
        return rank_source;
    }

    public int getRankDest() {
        return rank_dest;
    }
}
