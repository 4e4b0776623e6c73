package mpi;

import dev.oriel.Communicator;
import dev.oriel.TruncatedMessageException;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sends and receives, for both dialects. A message of objects holds a {@link Ticket} for each. */
final class Messages {
    /** A ready send is a standard one. */
    enum Mode {
        STANDARD,
        BUFFERED,
        SYNCHRONOUS
    }

    private final CommState comm;

    Messages(CommState comm) {
        this.comm = comm;
    }

    void send(Mode mode, Data data, int to, int tag) {
        try {
            Communicator members = comm.communicator();
            if (mode == Mode.STANDARD && !data.hasObjects() && to != members.rank()) {
                members.send(to, Tags.ofSend(tag), data.packed());
                return;
            }
        } catch (RuntimeException e) {
            throw failed(e);
        }
        // A rank that waited for its own receive would wait for ever.
        boolean isToSelf = mode == Mode.STANDARD && to == comm.rank();
        var _ = beginSend(isToSelf ? Mode.BUFFERED : mode, data, to, tag)
                .settle()
                .await();
    }

    Pending beginSend(Mode mode, Data data, int to, int programsTag) {
        try {
            int tag = Tags.ofSend(programsTag);
            Communicator members = comm.communicator();
            MemorySegment message = (mode == Mode.BUFFERED ? data.snapshot() : data).packed();
            boolean isSynchronous = mode == Mode.SYNCHRONOUS;
            if (data instanceof ObjectData objects) {
                Ticket ticket = Ticket.issue();
                if (objects.objects() > 0 && to != MPI.PROC_NULL) {
                    // While the objects wait here, so does their sender, or it could fill the heap with them.
                    isSynchronous |= !World.internal()
                            .sendAsync(members.rankIn(World.members(), to), ticket.tag(), message)
                            .test();
                }
                message = ticket.times(objects.objects());
            }
            dev.oriel.Request request =
                    isSynchronous ? members.synchronousSend(to, tag, message) : members.sendAsync(to, tag, message);
            // Oriel keeps the copy of a buffered send until it is received, so the program gets a completed request.
            return new Pending(
                    mode == Mode.BUFFERED ? members.sendAsync(MPI.PROC_NULL, tag, MemorySegment.NULL) : request,
                    comm.errors);
        } catch (RuntimeException e) {
            throw failed(e);
        }
    }

    Status receive(Data data, int from, int tag) {
        try {
            Communicator members = comm.communicator();
            MemorySegment room = roomFor(data);
            try {
                return deliver(members.receive(from, Tags.ofReceive(tag), room), room, data);
            } catch (TruncatedMessageException e) {
                dropObjects(room, data);
                throw e;
            }
        } catch (RuntimeException e) {
            throw failed(e);
        }
    }

    Pending beginReceive(Data data, int from, int tag) {
        try {
            Communicator members = comm.communicator();
            MemorySegment room = roomFor(data);
            return comm.keepOpenFor(new Pending(
                            members.receiveAsync(from, Tags.ofReceive(tag), room),
                            comm.errors,
                            found -> deliver(found, room, data))
                    .onTruncation(() -> dropObjects(room, data)));
        } catch (RuntimeException e) {
            throw failed(e);
        }
    }

    Status sendReceive(Data out, int to, int sendTag, Data in, int from, int receiveTag) {
        boolean overlap = out.isPlain()
                && in instanceof SegmentData target
                && target.memory.asOverlappingSlice(out.packed()).isPresent();
        Pending send = beginSend(Mode.STANDARD, overlap ? out.snapshot() : out, to, sendTag);
        // A pending send rules out interrupts: two ranks that withdrew their receives would wait for ever.
        Status status;
        if (send.isDone()) {
            status = receive(in, from, receiveTag);
        } else {
            Pending receive = beginReceive(in, from, receiveTag).settle();
            var _ = send.settle();
            status = receive.await();
        }
        var _ = send.await();
        return status;
    }

    Status probe(int from, int tag) {
        return call(members -> new Status(members.probe(from, Tags.ofReceive(tag))));
    }

    @Nullable
    Status tryProbe(int from, int tag) {
        return this.<Optional<Status>>call(
                        members -> members.tryProbe(from, Tags.ofReceive(tag)).map(Status::new))
                .orElse(null);
    }

    /** Takes a message whole, so that no other receive can. */
    dev.oriel.Message take(int from, int tag) {
        dev.oriel.Message taken = null;
        while (taken == null) {
            var _ = probe(from, tag);
            taken = tryTake(from, tag);
        }
        return taken;
    }

    /** The lock keeps two threads from finding one message, for which the second would then wait. */
    synchronized dev.oriel.@Nullable Message tryTake(int from, int tag) {
        Status found = tryProbe(from, tag);
        return found == null
                ? null
                : call(members ->
                        members.receive(found.source, Tags.ofReceive(found.tag), (bytes, _) -> Data.allocate(bytes)));
    }

    Status deliver(dev.oriel.Message taken, Data data) {
        return call(_ -> {
            data.requireRoomFor(taken.status().bytes());
            return deliver(taken.status(), taken.data(), data);
        });
    }

    /** Objects have room for one ticket at least, so that they can be dropped if they are too many. */
    private static MemorySegment roomFor(Data data) {
        return data.hasObjects() ? Data.allocate(Math.max(data.count * data.type.size, Long.BYTES)) : data.room();
    }

    /** The objects of a message that was too long would otherwise wait until the job ends. */
    private static void dropObjects(MemorySegment room, Data data) {
        if (data.hasObjects()) {
            Ticket.in(room).ifPresent(Ticket::redeem);
        }
    }

    private static Status deliver(dev.oriel.Status found, MemorySegment room, Data data) {
        if (found.bytes() > 0 && data.hasObjects()) {
            data.fill(Ticket.in(room.asSlice(0, found.bytes()))
                    .orElseThrow(() -> Errors.of(
                            MPI.ERR_TYPE,
                            "the message from rank " + found.source()
                                    + " holds no objects. Receive it with its own type"))
                    .redeem());
        } else if (found.bytes() > 0) {
            data.fill(found.bytes() == room.byteSize() ? room : room.asSlice(0, found.bytes()));
        }
        return new Status(found, data);
    }

    private <T> T call(Function<Communicator, T> body) {
        try {
            return body.apply(comm.communicator());
        } catch (RuntimeException e) {
            throw failed(e);
        }
    }

    private MPIException failed(RuntimeException failure) {
        return comm.errors.handle(failure, MPI.ERR_RANK, MPI.ERR_TAG);
    }
}
