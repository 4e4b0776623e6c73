package mpi;

/** A rank's edges in a distributed graph. */
public final class DistGraphNeighbors {
    private final DistGraph graph;

    DistGraphNeighbors(DistGraph graph) {
        this.graph = graph;
    }

    public int getInDegree() {
        return graph.sources.length;
    }

    public int getOutDegree() {
        return graph.destinations.length;
    }

    public boolean isWeighted() {
        return graph.isWeighted;
    }

    public int getSource(int i) {
        return graph.sources[i];
    }

    public int getSourceWeight(int i) {
        return graph.sourceWeights[i];
    }

    public int getDestination(int i) {
        return graph.destinations[i];
    }

    public int getDestinationWeight(int i) {
        return graph.destinationWeights[i];
    }
}
