package mpi;

/** A communicator whose ranks form a graph, in mpiJava's dialect. */
public final class Graphcomm extends Intracomm {
    Graphcomm() {
        super("");
    }

    @Override
    public Graphcomm clone() {
        return duplicate(new Graphcomm(), getInfo());
    }

    public GraphParms Get() throws MPIException {
        return topology(Graph.class).describe();
    }

    public int[] Neighbours(int rank) throws MPIException {
        return errors.get(() -> topology(Graph.class).sources(rank));
    }

    public int Map(int[] index, int[] edges) throws MPIException {
        return rankIn(() -> new Graph(index, edges));
    }
}
