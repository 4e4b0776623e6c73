package mpi;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import mpi.Messages.Mode;
import org.jspecify.annotations.Nullable;

/** Sends and receives in mpiJava's dialect. */
abstract class MpiJavaMessages extends Arguments {
    public void Send(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        messages.send(Mode.STANDARD, data(buf, offset, count, type), dest, tag);
    }

    public void Bsend(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        messages.send(Mode.BUFFERED, data(buf, offset, count, type), dest, tag);
    }

    public void Ssend(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        messages.send(Mode.SYNCHRONOUS, data(buf, offset, count, type), dest, tag);
    }

    public void Rsend(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        messages.send(Mode.STANDARD, data(buf, offset, count, type), dest, tag);
    }

    public Request Isend(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        return sendCopy(Mode.STANDARD, data(buf, offset, count, type), dest, tag);
    }

    public Request Ibsend(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        return sendCopy(Mode.BUFFERED, data(buf, offset, count, type), dest, tag);
    }

    public Request Issend(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        return sendCopy(Mode.SYNCHRONOUS, data(buf, offset, count, type), dest, tag);
    }

    public Request Irsend(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        return sendCopy(Mode.STANDARD, data(buf, offset, count, type), dest, tag);
    }

    public Prequest Send_init(Object buf, int offset, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Prequest(() -> Isend(buf, offset, count, type, dest, tag));
    }

    public Prequest Bsend_init(Object buf, int offset, int count, Datatype type, int dest, int tag)
            throws MPIException {
        return new Prequest(() -> Ibsend(buf, offset, count, type, dest, tag));
    }

    public Prequest Ssend_init(Object buf, int offset, int count, Datatype type, int dest, int tag)
            throws MPIException {
        return new Prequest(() -> Issend(buf, offset, count, type, dest, tag));
    }

    public Prequest Rsend_init(Object buf, int offset, int count, Datatype type, int dest, int tag)
            throws MPIException {
        return new Prequest(() -> Irsend(buf, offset, count, type, dest, tag));
    }

    public Status Recv(Object buf, int offset, int count, Datatype type, int source, int tag) throws MPIException {
        return messages.receive(room(buf, offset, count, type), source, tag);
    }

    public Request Irecv(Object buf, int offset, int count, Datatype type, int source, int tag) throws MPIException {
        return new Request(messages.beginReceive(room(buf, offset, count, type), source, tag));
    }

    public Prequest Recv_init(Object buf, int offset, int count, Datatype type, int source, int tag)
            throws MPIException {
        return new Prequest(() -> Irecv(buf, offset, count, type, source, tag));
    }

    public Status Sendrecv(
            Object sendBuf,
            int sendOffset,
            int sendCount,
            Datatype sendType,
            int dest,
            int sendTag,
            Object recvBuf,
            int recvOffset,
            int recvCount,
            Datatype recvType,
            int source,
            int recvTag)
            throws MPIException {
        Data out = data(sendBuf, sendOffset, sendCount, sendType);
        return messages.sendReceive(
                out, dest, sendTag, room(recvBuf, recvOffset, recvCount, recvType), source, recvTag);
    }

    public Status Sendrecv_replace(
            Object buf, int offset, int count, Datatype type, int dest, int sendTag, int source, int recvTag)
            throws MPIException {
        Data both = data(buf, offset, count, type);
        return messages.sendReceive(both, dest, sendTag, both, source, recvTag);
    }

    public Status Probe(int source, int tag) throws MPIException {
        return messages.probe(source, tag);
    }

    public @Nullable Status Iprobe(int source, int tag) throws MPIException {
        return messages.tryProbe(source, tag);
    }

    public int Pack_size(int count, Datatype type) throws MPIException {
        return errors.get(() -> Packing.sizeOf(count, type));
    }

    public int Pack(Object buf, int offset, int count, Datatype type, mpjbuf.Buffer packed, int position)
            throws MPIException {
        return errors.get(() -> Packing.pack(data(buf, offset, count, type), packed, position));
    }

    public int Unpack(mpjbuf.Buffer packed, int position, Object buf, int offset, int count, Datatype type)
            throws MPIException {
        // Unlike the buffer, this view of it does not grow.
        ByteBuffer contents = ByteBuffer.wrap(packed.bytes(0)).slice(0, packed.getSize());
        return errors.get(() -> Packing.unpack(contents, position, data(buf, offset, count, type)));
    }

    /** MPJ Express lets a receive name more items than its array has left, if the message fits. */
    private Data room(Object buf, int offset, int count, Datatype type) {
        TypeMap map = errors.get(() -> Datatype.mapOf(type));
        if (!map.base.arrayType.isInstance(buf) || map.extent() == 0) {
            return data(buf, offset, count, type);
        }
        long bytesLeft = ((long) Array.getLength(buf) - offset) * map.base.bytes - map.bounds.trueUpper();
        return data(buf, offset, bytesLeft < 0 ? count : Math.min(count, bytesLeft / map.extent() + 1), type);
    }

    /** MPJ Express copies the data before it returns, so its programs reuse a buffer without waiting. */
    private Request sendCopy(Mode mode, Data data, int dest, int tag) {
        return new Request(messages.beginSend(mode, mode == Mode.BUFFERED ? data : data.snapshot(), dest, tag));
    }
}
