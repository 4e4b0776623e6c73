package dev.oriel.message;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Message;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.Subscription;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.engine.Arguments;
import dev.oriel.engine.Context;
import dev.oriel.engine.Engine;
import dev.oriel.engine.Wait;
import dev.oriel.memory.Buffers;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The program's calls for messages. Each checks its arguments and takes the lock. */
public final class Mailbox {
    private static final Status NOTHING = new Status(Communicator.NO_RANK, Communicator.ANY_TAG, 0);

    private final Messages messages;
    private final Lane lane;
    private final Context context;
    private final Engine engine;
    private final Courier courier;

    /** Returned again where they fit, so that a loop of receives allocates nothing. */
    private final @Nullable Status[] recentStatuses = new Status[256];

    public Mailbox(Messages messages) {
        this.messages = messages;
        lane = messages.programLane;
        context = messages.context;
        engine = context.engine();
        courier = new Courier(messages, lane);
    }

    public void send(int rank, int tag, MemorySegment source, @Nullable CompiledType type) {
        long bytes = Arguments.requireSource(context, source, type, "send");
        engine.lock();
        try {
            if (isPeer(rank, tag, false, "send")) {
                Send send = courier.startSend("send", rank, tag, source, 0, Packing.simplified(type), bytes);
                if (send != null) {
                    courier.await(send, false);
                }
            }
        } finally {
            engine.unlock();
        }
    }

    public Request sendAsync(int rank, int tag, MemorySegment source, @Nullable CompiledType given) {
        long bytes = Arguments.requireSource(context, source, given, "send");
        CompiledType type = Packing.simplified(given);
        Status status = rank == Communicator.NO_RANK ? NOTHING : new Status(context.self(), tag, bytes);
        engine.lock();
        try {
            if (!isPeer(rank, tag, false, "send")
                    || courier.trySendEagerly("send", rank, tag, source, 0, type, bytes)) {
                return new MessageRequest(context, null, status);
            }
            Send send = new Send(messages, lane);
            send.describe("send", rank, tag, source, 0, type, bytes);
            if (Buffers.isConfined(source)) {
                engine.unlocked(() -> {
                    send.stage(bytes);
                    Packing.pack(source, type, 0, send.memory, 0, bytes);
                });
                engine.counters().bytesCopied += bytes;
            }
            Request request = new MessageRequest(context, send, status);
            send.offer();
            return request;
        } finally {
            engine.unlock();
        }
    }

    public Status receive(int rank, int tag, MemorySegment destination, @Nullable CompiledType type) {
        engine.lock();
        try {
            Receive receive = awaitReceive(rank, tag, destination, type);
            return receive == null ? NOTHING : statusOf(receive);
        } finally {
            engine.unlock();
        }
    }

    public Request receiveAsync(int rank, int tag, MemorySegment destination, @Nullable CompiledType type) {
        long bytes = Arguments.requireDestination(context, destination, type, "receive");
        engine.lock();
        try {
            if (!isPeer(rank, tag, true, "receive")) {
                return new MessageRequest(context, null, NOTHING);
            }
            Receive receive = new Receive(messages, lane);
            receive.staged = Buffers.isConfined(destination);
            MemorySegment memory = receive.staged ? MemorySegment.NULL : destination;
            receive.describe("receive", rank, tag, memory, 0, Packing.simplified(type), bytes);
            receive.elements = type;
            MessageRequest request = new MessageRequest(context, receive, NOTHING);
            if (receive.staged) {
                request.fillLater(destination, receive.type);
            }
            receive.post();
            return request;
        } finally {
            engine.unlock();
        }
    }

    public Message receive(int rank, int tag, SegmentAllocator allocator) {
        requireNonNull(allocator);
        engine.lock();
        try {
            if (!isPeer(rank, tag, true, "receive")) {
                return new Message(NOTHING, MemorySegment.NULL);
            }
            Arrival arrival = awaitArrival(rank, tag, "receive");
            lane.matcher.remove(arrival);
            return receive(arrival, allocator);
        } finally {
            engine.unlock();
        }
    }

    public Status probe(int rank, int tag) {
        engine.lock();
        try {
            return isPeer(rank, tag, true, "probe")
                    ? awaitArrival(rank, tag, "probe").status()
                    : NOTHING;
        } finally {
            engine.unlock();
        }
    }

    public Optional<Status> tryProbe(int rank, int tag) {
        engine.lock();
        try {
            if (!isPeer(rank, tag, true, "probe")) {
                return Optional.of(NOTHING);
            }
            engine.poll();
            Arrival arrival = lane.matcher.arrivalFor(rank, tag);
            if (arrival == null && rank == Communicator.ANY_SOURCE) {
                context.requireDeathsAcknowledged("probe");
            } else if (arrival == null) {
                context.requirePresent(rank, "probe");
            }
            return Optional.ofNullable(arrival).map(Arrival::status);
        } finally {
            engine.unlock();
        }
    }

    public Subscription subscribe(int rank, int tag, Consumer<Message> handler) {
        requireNonNull(handler);
        engine.lock();
        try {
            return isPeer(rank, tag, true, "subscribe")
                    ? Subscriber.start(this, messages, rank, tag, handler)
                    : () -> {};
        } finally {
            engine.unlock();
        }
    }

    /** Receives a message that is in no queue. The caller holds the lock. */
    Message receive(Arrival arrival, SegmentAllocator allocator) {
        MemorySegment[] memory = {MemorySegment.NULL};
        try {
            engine.unlocked(() ->
                    memory[0] = allocator.allocate(arrival.bytes, Long.BYTES).asSlice(0, arrival.bytes));
            Arguments.requireDestination(context, memory[0], null, "receive");
            context.requireUsable("receive");
        } catch (RuntimeException | OutOfMemoryError e) {
            lane.restore(List.of(arrival));
            throw e;
        }
        Status status = arrival.status();
        Receive receive = courier.newReceive("receive", arrival.source, arrival.tag, memory[0], 0, null, arrival.bytes);
        lane.deliver(arrival, receive);
        courier.await(receive, false);
        return new Message(status, memory[0]);
    }

    private Status statusOf(Receive receive) {
        int slot = (31 * receive.peer + receive.tag) & (recentStatuses.length - 1);
        Status recent = recentStatuses[slot];
        if (recent == null
                || recent.source() != receive.peer
                || recent.tag() != receive.tag
                || recent.bytes() != receive.messageBytes) {
            recent = receive.status();
            recentStatuses[slot] = recent;
        }
        return recent;
    }

    private @Nullable Receive awaitReceive(int rank, int tag, MemorySegment destination, @Nullable CompiledType type) {
        long bytes = Arguments.requireDestination(context, destination, type, "receive");
        if (!isPeer(rank, tag, true, "receive")) {
            return null;
        }
        Receive receive = courier.newReceive("receive", rank, tag, destination, 0, type, bytes);
        receive.post();
        courier.await(receive, true);
        return receive;
    }

    private Arrival awaitArrival(int rank, int tag, String call) {
        try (Wait wait = context.await("a message", rank)) {
            Arrival arrival;
            while ((arrival = lane.matcher.arrivalFor(rank, tag)) == null) {
                lane.requirePresent(rank, call);
                wait.throwIfInterrupted();
                wait.pause();
            }
            return arrival;
        }
    }

    private boolean isPeer(int rank, int tag, boolean wildcards, String call) {
        if (tag < 0 && !(wildcards && tag == Communicator.ANY_TAG)) {
            throw new IllegalArgumentException(context.cannot(call) + "the tag is " + tag + ", and tags start at 0");
        }
        if (rank != Communicator.NO_RANK && !(wildcards && rank == Communicator.ANY_SOURCE)) {
            Arguments.requireMember(context, rank, call);
        }
        context.requireUsable(call);
        return rank != Communicator.NO_RANK;
    }
}
