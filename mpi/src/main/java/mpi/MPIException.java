package mpi;

import org.jspecify.annotations.Nullable;

/** What every call of this package throws for an error. If Oriel found it, Oriel's exception is the cause. */
public class MPIException extends mpjdev.MPJDevException {
    private static final long serialVersionUID = 1;

    /** One of the {@code ERR} constants of {@link MPI}. */
    private final int errorClass;

    MPIException(int errorClass, @Nullable String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errorClass = errorClass;
    }

    public MPIException() {
        this(MPI.ERR_OTHER, null, null);
    }

    public MPIException(String message) {
        this(MPI.ERR_OTHER, message, null);
    }

    public MPIException(Throwable cause) {
        this(MPI.ERR_OTHER, cause.toString(), cause);
    }

    public int getErrorCode() {
        return errorClass;
    }

    public int getErrorClass() {
        return errorClass;
    }
}
