package mpi;

import org.jspecify.annotations.Nullable;

/** What every call of this package throws for an error. If Oriel found it, Oriel's exception is the cause. */
public class MPIException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** One of the {@code ERR} constants of {@link MPI}. */
    private final int errorClass;

    MPIException(int errorClass, @Nullable String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errorClass = errorClass;
    }

    public MPIException() {
        errorClass = MPI.ERR_OTHER;
    }

    public MPIException(String message) {
        super(message);
        errorClass = MPI.ERR_OTHER;
    }

    public MPIException(Throwable cause) {
        super(cause);
        errorClass = MPI.ERR_OTHER;
    }

    public int getErrorCode() {
        return errorClass;
    }

    public int getErrorClass() {
        return errorClass;
    }
}
