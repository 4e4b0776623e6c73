package mpi;

import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A message that a probe has taken, so that only this object can receive it. */
public final class Message {
    private record Taken(Comm comm, dev.oriel.Message message) {}

    private @Nullable Taken taken;

    public Message() {}

    public boolean isNull() {
        return taken == null;
    }

    public boolean isNoProc() {
        return taken != null && taken.message.status().source() == MPI.PROC_NULL;
    }

    public Status mProbe(int source, int tag, Comm comm) throws MPIException {
        return keep(comm, comm.messages.take(source, tag));
    }

    public @Nullable Status imProbe(int source, int tag, Comm comm) throws MPIException {
        dev.oriel.Message message = comm.messages.tryTake(source, tag);
        return message == null ? null : keep(comm, message);
    }

    public Status mRecv(Object buf, int count, Datatype type) throws MPIException {
        Taken own = requireTaken();
        Status status = own.comm.messages.deliver(own.message, own.comm.data(buf, count, type));
        taken = null;
        return status;
    }

    public Request imRecv(Buffer buf, int count, Datatype type) throws MPIException {
        Errors errors = requireTaken().comm.errors;
        Status status = mRecv(buf, count, type);
        dev.oriel.Request done = World.internal().receiveAsync(MPI.PROC_NULL, 0, MemorySegment.NULL);
        return new Request(new Pending(done, errors, _ -> status));
    }

    private Status keep(Comm comm, dev.oriel.Message message) {
        taken = new Taken(comm, message);
        return new Status(message.status());
    }

    private Taken requireTaken() {
        if (taken == null) {
            throw Errors.of(MPI.ERR_REQUEST, "this Message holds none. Call mProbe or imProbe first");
        }
        return taken;
    }
}
