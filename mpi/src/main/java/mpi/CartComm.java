package mpi;

/** A communicator whose ranks form a grid, in Open MPI's dialect. */
public final class CartComm extends Intracomm {
    CartComm() {
        super("");
    }

    public static void createDims(int ranks, int[] dims) throws MPIException {
        World.ALL.errors.run(() -> Grid.fillIn(ranks, dims));
    }

    @Override
    public CartComm clone() {
        return dup();
    }

    @Override
    public CartComm dup() throws MPIException {
        return dupWithInfo(getInfo());
    }

    @Override
    public CartComm dupWithInfo(Info info) throws MPIException {
        return duplicate(new CartComm(), info);
    }

    @Override
    public CartComm iDup() throws MPIException {
        return beginDuplicate(new CartComm());
    }

    public CartParms getTopo() throws MPIException {
        return topology(Grid.class).describe(rank());
    }

    public int getRank(int[] coords) throws MPIException {
        return errors.get(() -> topology(Grid.class).rankAt(coords));
    }

    public int[] getCoords(int rank) throws MPIException {
        return errors.get(() -> topology(Grid.class).coordinatesOf(rank));
    }

    public ShiftParms shift(int direction, int disp) throws MPIException {
        return errors.get(() -> topology(Grid.class).shift(rank(), direction, disp));
    }

    public CartComm sub(boolean[] remainDims) throws MPIException {
        return subgrid(new CartComm(), remainDims);
    }

    public int map(int[] dims, boolean[] periods) throws MPIException {
        return rankIn(() -> new Grid(dims, periods));
    }
}
