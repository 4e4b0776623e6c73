package mpjdev;

import org.jspecify.annotations.Nullable;

/** The superclass that {@link mpi.MPIException} has in MPJ Express. */
public class MPJDevException extends RuntimeException {
    private static final long serialVersionUID = 1;

    protected MPJDevException(@Nullable String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
