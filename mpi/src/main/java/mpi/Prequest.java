package mpi;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A persistent request, which begins the same send or receive at each start. */
public final class Prequest extends Request {
    private @Nullable Supplier<Request> begin;

    Prequest(Supplier<Request> begin) {
        super(null);
        this.begin = begin;
    }

    public void start() throws MPIException {
        // A send that has completed needs no wait, which programs for MPJ Express often leave out.
        if (begin == null || (pending != null && !pending.isDone())) {
            throw Errors.of(
                    MPI.ERR_REQUEST,
                    begin == null ? "the request was freed. Make another" : "the request is active. Wait for it first");
        }
        waitFor();
        pending = begin.get().pending;
    }

    public static void startAll(Prequest[] requests) throws MPIException {
        Arrays.stream(requests).filter(Objects::nonNull).forEach(Prequest::start);
    }

    public void Start() throws MPIException {
        start();
    }

    public static void Startall(Prequest[] requests) throws MPIException {
        startAll(requests);
    }

    @Override
    public void free() throws MPIException {
        super.free();
        begin = null;
    }

    @Override
    public boolean isNull() {
        return begin == null;
    }
}
