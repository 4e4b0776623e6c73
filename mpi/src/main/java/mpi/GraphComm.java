package mpi;

/** A communicator whose ranks form a graph, in Open MPI's dialect. */
public final class GraphComm extends Intracomm {
    GraphComm() {
        super("");
    }

    @Override
    public GraphComm clone() {
        return dup();
    }

    @Override
    public GraphComm dup() throws MPIException {
        return dupWithInfo(getInfo());
    }

    @Override
    public GraphComm dupWithInfo(Info info) throws MPIException {
        return duplicate(new GraphComm(), info);
    }

    @Override
    public GraphComm iDup() throws MPIException {
        return beginDuplicate(new GraphComm());
    }

    public GraphParms getDims() throws MPIException {
        return topology(Graph.class).describe();
    }

    public int[] getNeighbors(int rank) throws MPIException {
        return errors.get(() -> topology(Graph.class).sources(rank));
    }

    public int map(int[] index, int[] edges) throws MPIException {
        return rankIn(() -> new Graph(index, edges));
    }

    public DistGraphNeighbors getDistGraphNeighbors() throws MPIException {
        return new DistGraphNeighbors(topology(DistGraph.class));
    }
}
