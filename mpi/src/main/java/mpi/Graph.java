package mpi;

import java.util.Arrays;

/** A topology that every rank knows whole. A rank's neighbours end in {@code edges} at its entry of {@code index}. */
final class Graph implements Topology {
    private final int[] index;
    private final int[] edges;

    Graph(int[] index, int[] edges) {
        int end = 0;
        for (int next : index) {
            if (next < end || next > edges.length) {
                throw Errors.of(
                        MPI.ERR_ARG,
                        "the graph's index is " + Arrays.toString(index)
                                + ". Give running totals of the neighbours, up to the " + edges.length + " edges");
            }
            end = next;
        }
        this.index = index.clone();
        this.edges = Arrays.stream(edges, 0, end)
                .map(rank -> Topology.requireRank(rank, index.length))
                .toArray();
    }

    @Override
    public int kind() {
        return MPI.GRAPH;
    }

    @Override
    public int size(int available) {
        return Topology.requireFit(index.length, available);
    }

    @Override
    public int[] sources(int rank) {
        return Arrays.copyOfRange(
                edges, Topology.requireRank(rank, index.length) == 0 ? 0 : index[rank - 1], index[rank]);
    }

    GraphParms describe() {
        return new GraphParms(index.clone(), edges.clone());
    }
}
