package mpi;

/** What an error does: {@link MPI#ERRORS_RETURN}, the default, throws, and {@link MPI#ERRORS_ARE_FATAL} ends the job. */
public final class Errhandler {
    static final Errhandler RETURN = new Errhandler();
    static final Errhandler FATAL = new Errhandler();

    private Errhandler() {}
}
