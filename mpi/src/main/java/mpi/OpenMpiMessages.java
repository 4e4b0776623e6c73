package mpi;

import java.nio.Buffer;
import mpi.Messages.Mode;
import org.jspecify.annotations.Nullable;

/** Sends and receives in Open MPI's dialect. */
abstract class OpenMpiMessages extends MpiJavaMessages {
    public void send(Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        messages.send(Mode.STANDARD, data(buf, count, type), dest, tag);
    }

    public void bSend(Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        messages.send(Mode.BUFFERED, data(buf, count, type), dest, tag);
    }

    public void sSend(Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        messages.send(Mode.SYNCHRONOUS, data(buf, count, type), dest, tag);
    }

    public void rSend(Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        messages.send(Mode.STANDARD, data(buf, count, type), dest, tag);
    }

    public Request iSend(Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Request(messages.beginSend(Mode.STANDARD, data(buf, count, type), dest, tag));
    }

    public Request ibSend(Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Request(messages.beginSend(Mode.BUFFERED, data(buf, count, type), dest, tag));
    }

    public Request isSend(Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Request(messages.beginSend(Mode.SYNCHRONOUS, data(buf, count, type), dest, tag));
    }

    public Request irSend(Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Request(messages.beginSend(Mode.STANDARD, data(buf, count, type), dest, tag));
    }

    public Prequest sendInit(Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Prequest(() -> iSend(buf, count, type, dest, tag));
    }

    public Prequest bSendInit(Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Prequest(() -> ibSend(buf, count, type, dest, tag));
    }

    public Prequest sSendInit(Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Prequest(() -> isSend(buf, count, type, dest, tag));
    }

    public Prequest rSendInit(Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return new Prequest(() -> irSend(buf, count, type, dest, tag));
    }

    public Status recv(Object buf, int count, Datatype type, int source, int tag) throws MPIException {
        return messages.receive(data(buf, count, type), source, tag);
    }

    public Request iRecv(Buffer buf, int count, Datatype type, int source, int tag) throws MPIException {
        return Irecv(buf, 0, count, type, source, tag);
    }

    public Prequest recvInit(Buffer buf, int count, Datatype type, int source, int tag) throws MPIException {
        return Recv_init(buf, 0, count, type, source, tag);
    }

    public Status sendRecv(
            Object sendBuf,
            int sendCount,
            Datatype sendType,
            int dest,
            int sendTag,
            Object recvBuf,
            int recvCount,
            Datatype recvType,
            int source,
            int recvTag)
            throws MPIException {
        return Sendrecv(
                sendBuf, 0, sendCount, sendType, dest, sendTag, recvBuf, 0, recvCount, recvType, source, recvTag);
    }

    public Status sendRecvReplace(Object buf, int count, Datatype type, int dest, int sendTag, int source, int recvTag)
            throws MPIException {
        return Sendrecv_replace(buf, 0, count, type, dest, sendTag, source, recvTag);
    }

    public Status probe(int source, int tag) throws MPIException {
        return messages.probe(source, tag);
    }

    public @Nullable Status iProbe(int source, int tag) throws MPIException {
        return messages.tryProbe(source, tag);
    }

    public int packSize(int count, Datatype type) throws MPIException {
        return Pack_size(count, type);
    }

    public int pack(Object buf, int count, Datatype type, byte[] packed, int position) throws MPIException {
        return errors.get(() -> Packing.pack(data(buf, count, type), packed, position));
    }

    public int unpack(byte[] packed, int position, Object buf, int count, Datatype type) throws MPIException {
        return errors.get(() -> Packing.unpack(packed, position, data(buf, count, type)));
    }
}
