package mpi;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives, for both dialects.
 *
 * <p>The receiver of objects knows how many there may be, but not their size. So their message has one long for each,
 * and is counted, probed and matched like any other. That long is a <i>ticket</i>: the tag under which the serialised
 * objects travel on {@link World#internal}.
 */
final class Messages {
    /** A ready send is a standard one. */
    enum Mode {
        STANDARD,
        BUFFERED,
        SYNCHRONOUS
    }

    /** The upper half of a ticket, by which a message of other values is not taken for one. */
    private static final long TICKET_MARK = 0x4F42_4A53L << Integer.SIZE;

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
                long[] tickets = new long[objects.objects()];
                if (tickets.length > 0 && to != MPI.PROC_NULL) {
                    int ticket = World.newTicket();
                    Arrays.fill(tickets, TICKET_MARK | ticket);
                    // While the objects wait here, so does their sender, or it could fill the heap with them.
                    isSynchronous |= !World.internal()
                            .sendAsync(members.rankIn(World.members(), to), ticket, message)
                            .test();
                }
                message = MemorySegment.ofArray(tickets);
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
            return deliver(members, members.receive(from, Tags.ofReceive(tag), room), room, data);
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
                    found -> deliver(members, found, room, data)));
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
        return call(members -> {
            data.requireRoomFor(taken.status().bytes());
            return deliver(members, taken.status(), taken.data(), data);
        });
    }

    private static MemorySegment roomFor(Data data) {
        return data.hasObjects() ? Data.allocate(data.count * data.type.size) : data.room();
    }

    private static Status deliver(Communicator members, dev.oriel.Status found, MemorySegment room, Data data) {
        if (found.bytes() > 0 && data.hasObjects()) {
            long ticket = found.bytes() < Long.BYTES ? 0 : room.get(JAVA_LONG_UNALIGNED, 0);
            if ((ticket & ~(long) Integer.MAX_VALUE) != TICKET_MARK) {
                throw Errors.of(
                        MPI.ERR_TYPE,
                        "the message from rank " + found.source() + " holds no objects. Receive it with its own type");
            }
            int sender = members.rankIn(World.members(), found.source());
            data.fill(World.internal()
                    .receive(sender, (int) ticket, (bytes, _) -> Data.allocate(bytes))
                    .data());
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
