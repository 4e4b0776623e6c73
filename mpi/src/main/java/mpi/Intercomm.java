package mpi;

/** Inter-communicators are not supported. The class is here so that programs that name it compile and load. */
public final class Intercomm extends Comm {
    private Intercomm() {
        super("");
    }

    static MPIException unsupported() {
        return Errors.unsupported("an inter-communicator");
    }

    /** Returns a communicator that is null, since no rank was spawned. */
    public static Intercomm getParent() throws MPIException {
        return new Intercomm();
    }

    public int getRemoteSize() throws MPIException {
        throw unsupported();
    }

    public Group getRemoteGroup() throws MPIException {
        throw unsupported();
    }

    public Intracomm merge(boolean high) throws MPIException {
        throw unsupported();
    }

    public int Remote_size() throws MPIException {
        throw unsupported();
    }

    public Group Remote_group() throws MPIException {
        throw unsupported();
    }

    public Intracomm Merge(boolean high) throws MPIException {
        throw unsupported();
    }

    @Override
    public Intercomm clone() {
        throw unsupported();
    }

    @Override
    public Intercomm dup() throws MPIException {
        throw unsupported();
    }

    @Override
    public Intercomm iDup() throws MPIException {
        throw unsupported();
    }

    @Override
    public Intercomm dupWithInfo(Info info) throws MPIException {
        throw unsupported();
    }
}
