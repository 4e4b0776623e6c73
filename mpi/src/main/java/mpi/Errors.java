package mpi;

import dev.oriel.DatatypeMismatchException;
import dev.oriel.EpochException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.TruncatedMessageException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes the package's exceptions, and holds the error handler of one communicator or window. */
final class Errors {
    volatile Errhandler handler = Errhandler.RETURN;

    private final int ofBadIndex;

    /** @param ofBadIndex the class of Oriel's {@link IndexOutOfBoundsException}, unless a call names another */
    Errors(int ofBadIndex) {
        this.ofBadIndex = ofBadIndex;
    }

    static MPIException of(int errorClass, String cause) {
        return of(errorClass, cause, null);
    }

    static MPIException of(int errorClass, String text, @Nullable Throwable cause) {
        return new MPIException(errorClass, World.name() + ": " + text, cause);
    }

    static MPIException unsupported(String what) {
        return of(
                MPI.ERR_UNSUPPORTED_OPERATION,
                what + " is not supported by Oriel. docs/package-mpi.md says what to use instead");
    }

    static int requireCount(int count) {
        if (count < 0) {
            throw of(MPI.ERR_COUNT, "the count is " + count + ", and counts start at 0");
        }
        return count;
    }

    static long requireCount(long count) {
        return count < 0 ? requireCount((int) count) : count;
    }

    static int requireInt(long number) {
        if (number != (int) number) {
            throw of(MPI.ERR_COUNT, number + " does not fit in the int that this call returns. Use smaller parts");
        }
        return (int) number;
    }

    static <T extends @Nullable Object> T translating(Supplier<T> call) {
        try {
            return call.get();
        } catch (RuntimeException e) {
            throw translate(e, MPI.ERR_ARG, MPI.ERR_ARG);
        }
    }

    /** Oriel has one exception for any bad index and one for any other bad argument, so the caller gives their classes. */
    static MPIException translate(RuntimeException failure, int ofBadIndex, int ofBadArgument) {
        if (failure instanceof MPIException own) {
            return own;
        }
        int errorClass = switch (failure) {
            case IndexOutOfBoundsException _ -> ofBadIndex;
            case IllegalArgumentException _ -> ofBadArgument;
            case TruncatedMessageException _ -> MPI.ERR_TRUNCATE;
            case DatatypeMismatchException _ -> MPI.ERR_TYPE;
            case EpochException _ -> MPI.ERR_RMA_SYNC;
            case OutOfResourcesException _ -> MPI.ERR_NO_MEM;
            default -> MPI.ERR_OTHER;
        };
        return new MPIException(errorClass, failure.getMessage(), failure);
    }

    /** Returns the exception to throw, unless the handler ends the job. */
    MPIException handle(RuntimeException failure, int ofBadIndex, int ofBadArgument) {
        MPIException translated = translate(failure, ofBadIndex, ofBadArgument);
        if (handler.equals(Errhandler.FATAL)) {
            translated.printStackTrace();
            World.members().abort(translated.getErrorClass());
        }
        return translated;
    }

    MPIException handle(RuntimeException failure) {
        return handle(failure, ofBadIndex, MPI.ERR_ARG);
    }

    <T extends @Nullable Object> T get(Supplier<T> call) {
        try {
            return call.get();
        } catch (RuntimeException e) {
            throw handle(e);
        }
    }

    void run(Runnable call) {
        try {
            call.run();
        } catch (RuntimeException e) {
            throw handle(e);
        }
    }

    void call(int errorCode) {
        var _ = handle(of(errorCode, "the program called the error handler with code " + errorCode));
    }
}
