package mpi;

/** A communicator whose ranks form a grid, in mpiJava's dialect. */
public final class Cartcomm extends Intracomm {
    Cartcomm() {
        super("");
    }

    public static void Dims_create(int ranks, int[] dims) throws MPIException {
        World.ALL.errors.run(() -> Grid.fillIn(ranks, dims));
    }

    @Override
    public Cartcomm clone() {
        return duplicate(new Cartcomm(), getInfo());
    }

    public CartParms Get() throws MPIException {
        return topology(Grid.class).describe(rank());
    }

    public int Rank(int[] coords) throws MPIException {
        return errors.get(() -> topology(Grid.class).rankAt(coords));
    }

    public int[] Coords(int rank) throws MPIException {
        return errors.get(() -> topology(Grid.class).coordinatesOf(rank));
    }

    public ShiftParms Shift(int direction, int disp) throws MPIException {
        return errors.get(() -> topology(Grid.class).shift(rank(), direction, disp));
    }

    public Cartcomm Sub(boolean[] remainDims) throws MPIException {
        return subgrid(new Cartcomm(), remainDims);
    }

    public int Map(int[] dims, boolean[] periods) throws MPIException {
        return rankIn(() -> new Grid(dims, periods));
    }
}
