package mpi;

import dev.oriel.Communicator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A communicator of one group of ranks, from which others are made. A rank that is left out of a new one gets a
 * communicator that {@linkplain #isNull() is null}, or from mpiJava's topologies null itself. Topologies keep the ranks' order.
 */
public class Intracomm extends Spawning {
    /** Tells the subsets of collective calls from those of {@link #createGroup}, whose tags are not negative. */
    private static final int COLLECTIVE_TAG = -1;

    Intracomm(String name) {
        super(name);
    }

    /** Returns a communicator over one of Oriel's, such as what {@code shrink} returns after a death. */
    public static Intracomm of(Communicator members) {
        Intracomm comm = new Intracomm("");
        comm.bind(members, null);
        return comm;
    }

    /** The first ranks make the new communicator, as many as the topology has. */
    private <C extends Comm> C arrange(C child, Supplier<Topology> describe) {
        Topology shape = errors.get(describe);
        int ranks = shape.size(size());
        return derive(
                child,
                shape,
                members -> members.rank() < ranks
                        ? members.subset(IntStream.range(0, ranks).toArray(), COLLECTIVE_TAG)
                        : null);
    }

    private static <C extends Comm> @Nullable C orNull(C comm) {
        return comm.isNull() ? null : comm;
    }

    private static @Nullable Communicator keepIf(boolean isWanted, Communicator members) {
        if (isWanted) {
            return members;
        }
        members.close();
        return null;
    }

    final <C extends Comm> C subgrid(C child, boolean[] remain) {
        Grid grid = topology(Grid.class);
        return derive(
                child,
                errors.get(() -> grid.sub(remain)),
                members -> members.subset(grid.ranksBeside(rank(), remain), COLLECTIVE_TAG));
    }

    /** This rank's number in a topology that has so many ranks. */
    final int rankIn(Supplier<Topology> describe) {
        return rank() < errors.get(describe).size(size()) ? rank() : MPI.UNDEFINED;
    }

    // Open MPI

    @Override
    public Intracomm clone() {
        return dup();
    }

    @Override
    public Intracomm dup() throws MPIException {
        return dupWithInfo(getInfo());
    }

    @Override
    public Intracomm dupWithInfo(Info info) throws MPIException {
        return duplicate(new Intracomm(""), info);
    }

    @Override
    public Intracomm iDup() throws MPIException {
        return beginDuplicate(new Intracomm(""));
    }

    public Intracomm split(int colour, int key) throws MPIException {
        return derive(new Intracomm(""), null, members -> keepIf(colour != MPI.UNDEFINED, members.split(colour, key)));
    }

    public Intracomm splitType(int splitType, int key, Info info) throws MPIException {
        return derive(new Intracomm(""), null, members -> {
            try (Communicator host = members.splitByHost()) {
                return keepIf(splitType != MPI.UNDEFINED, host.split(splitType, key));
            }
        });
    }

    public Intracomm create(Group members) throws MPIException {
        return createGroup(members, COLLECTIVE_TAG);
    }

    /** Only the group's ranks need call this. */
    public Intracomm createGroup(Group members, int tag) throws MPIException {
        Intracomm child = new Intracomm("");
        child.errors.handler = errors.handler;
        child.group = members;
        if (members.getRank() != MPI.UNDEFINED) {
            child.bind(errors.get(() -> communicator().subset(members.ranksIn(getGroup()), tag)), null);
        }
        return child;
    }

    public CartComm createCart(int[] dims, boolean[] periods, boolean reorder) throws MPIException {
        return arrange(new CartComm(), () -> new Grid(dims, periods));
    }

    public GraphComm createGraph(int[] index, int[] edges, boolean reorder) throws MPIException {
        return arrange(new GraphComm(), () -> new Graph(index, edges));
    }

    public GraphComm createDistGraph(
            int[] sources, int[] degrees, int[] destinations, int @Nullable [] weights, Info info, boolean reorder)
            throws MPIException {
        return arrange(new GraphComm(), () -> DistGraph.collect(this, sources, degrees, destinations, weights));
    }

    public GraphComm createDistGraph(int[] sources, int[] degrees, int[] destinations, Info info, boolean reorder)
            throws MPIException {
        return createDistGraph(sources, degrees, destinations, null, info, reorder);
    }

    public GraphComm createDistGraphAdjacent(
            int[] sources,
            int @Nullable [] sourceWeights,
            int[] destinations,
            int @Nullable [] destWeights,
            Info info,
            boolean reorder)
            throws MPIException {
        return arrange(new GraphComm(), () -> new DistGraph(sources, sourceWeights, destinations, destWeights));
    }

    public GraphComm createDistGraphAdjacent(int[] sources, int[] destinations, Info info, boolean reorder)
            throws MPIException {
        return createDistGraphAdjacent(sources, null, destinations, null, info, reorder);
    }

    // mpiJava 1.2

    /** As in MPJ Express, {@link MPI#UNDEFINED} is a colour like any other. */
    public Intracomm Split(int colour, int key) throws MPIException {
        return derive(new Intracomm(""), null, members -> members.split(colour, key));
    }

    public Intracomm Create(Group members) throws MPIException {
        return create(members);
    }

    public @Nullable Cartcomm Create_cart(int[] dims, boolean[] periods, boolean reorder) throws MPIException {
        return orNull(arrange(new Cartcomm(), () -> new Grid(dims, periods)));
    }

    public @Nullable Graphcomm Create_graph(int[] index, int[] edges, boolean reorder) throws MPIException {
        return orNull(arrange(new Graphcomm(), () -> new Graph(index, edges)));
    }
}
