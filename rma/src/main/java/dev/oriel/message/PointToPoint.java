package dev.oriel.message;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Message;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.Subscription;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Section;
import dev.oriel.progress.Wait;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The program's calls for messages. Each checks its arguments and takes the lock. */
public final class PointToPoint {
    private static final Status NOTHING = new Status(Communicator.NO_RANK, Communicator.ANY_TAG, 0);

    /** Carries an allocator's error out of a section. The message is back in its queue, so the rank need not stop. */
    static final class NoRoomException extends RuntimeException {
        private static final long serialVersionUID = 1;
        final OutOfMemoryError error;

        NoRoomException(OutOfMemoryError error) {
            super(error);
            this.error = error;
        }
    }

    private final Messages messages;
    private final TagSpace space;
    private final Context context;
    private final Engine engine;
    private final BlockingTransfers transfers;

    /** A status is reused if it is equal, so that a loop of receives allocates nothing. */
    private final @Nullable Status[] recentStatuses = new Status[256];

    public PointToPoint(Messages messages) {
        this.messages = messages;
        space = messages.programSpace;
        context = messages.context;
        engine = context.engine();
        transfers = new BlockingTransfers(messages, space);
    }

    public void send(int rank, int tag, MemorySegment source, @Nullable CompiledType type) {
        long bytes = Arguments.requireSource(context, source, type, "send");
        Section section = engine.lock();
        try {
            if (isPeer(rank, tag, false, "send")) {
                context.requireLink(rank, "send");
                Send send = transfers.startSend("send", rank, tag, source, 0, Packing.simplified(type), bytes);
                if (send != null) {
                    transfers.await(send, false);
                }
            }
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    /** A synchronous send is a rendezvous whatever its size, since that ends only after a receive has matched. */
    public Request sendAsync(
            int rank, int tag, MemorySegment source, @Nullable CompiledType given, boolean isSynchronous) {
        long bytes = Arguments.requireSource(context, source, given, "send");
        CompiledType type = Packing.simplified(given);
        Status status = rank == Communicator.NO_RANK ? NOTHING : new Status(context.self(), tag, bytes);
        return engine.locked(() -> {
            if (!isPeer(rank, tag, false, "send")
                    || (!isSynchronous && transfers.trySendEagerly("send", rank, tag, source, 0, type, bytes))) {
                return new MessageRequest(context, null, status);
            }
            if (isSynchronous) {
                var _ = transfers.awaitRoom("send", rank, Long.MAX_VALUE);
            }
            Send send = new Send(messages, space);
            send.prepare("send", rank, tag, source, 0, type, bytes);
            MessageRequest request = new MessageRequest(context, send, status);
            send.startRendezvous(Buffers.isConfined(source), isSynchronous);
            return request;
        });
    }

    public Status receive(int rank, int tag, MemorySegment destination, @Nullable CompiledType type) {
        Section section = engine.lock();
        try {
            return awaitReceive(rank, tag, destination, type, true);
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    public Request receiveAsync(int rank, int tag, MemorySegment destination, @Nullable CompiledType type) {
        long bytes = Arguments.requireDestination(context, destination, type, "receive");
        return engine.locked(() -> {
            if (!isPeer(rank, tag, true, "receive")) {
                return new MessageRequest(context, null, NOTHING);
            }
            Receive receive = new Receive(messages, space);
            receive.staged = Buffers.isConfined(destination);
            MemorySegment memory = receive.staged ? MemorySegment.NULL : destination;
            receive.prepare("receive", rank, tag, memory, 0, Packing.simplified(type), bytes);
            receive.elements = type;
            MessageRequest request = new MessageRequest(context, receive, NOTHING);
            if (receive.staged) {
                request.fillLater(destination, receive.type);
            }
            receive.post();
            return request;
        });
    }

    public Message receive(int rank, int tag, SegmentAllocator allocator) {
        requireNonNull(allocator);
        try {
            return engine.locked(() -> {
                if (!isPeer(rank, tag, true, "receive")) {
                    return new Message(NOTHING, MemorySegment.NULL);
                }
                UnexpectedMessage unexpected = awaitMessage(rank, tag, "receive");
                space.matcher.remove(unexpected);
                return receive(unexpected, allocator);
            });
        } catch (NoRoomException e) {
            throw e.error;
        }
    }

    public Status sendReceive(int to, MemorySegment source, int from, MemorySegment destination, int tag) {
        String call = "sendReceive";
        long bytes = Arguments.requireSource(context, source, null, call);
        Arguments.requireDestination(context, destination, null, call);
        if (source.asOverlappingSlice(destination).isPresent()) {
            try (Arena arena = Arena.ofConfined()) {
                return sendReceive(to, arena.allocate(bytes).copyFrom(source), from, destination, tag);
            }
        }
        Section section = engine.lock();
        try {
            // Checks the receive's arguments too, before anything is sent.
            var _ = isPeer(from, tag, true, call);
            Send send = null;
            if (isPeer(to, tag, false, call)) {
                context.requireLink(to, call);
                send = transfers.startSend(call, to, tag, source, 0, null, bytes);
            }
            Status status;
            try {
                // A pending send rules out interrupts: two ranks that withdrew their receives would wait for ever.
                status = awaitReceive(from, tag, destination, null, send == null);
            } catch (RuntimeException e) {
                throw transfers.awaitAfterFailure(send, e);
            }
            if (send != null) {
                transfers.await(send, false);
            }
            return status;
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    public Status probe(int rank, int tag) {
        return engine.locked(() -> isPeer(rank, tag, true, "probe")
                ? awaitMessage(rank, tag, "probe").status()
                : NOTHING);
    }

    public Optional<Status> tryProbe(int rank, int tag) {
        return engine.locked(() -> {
            if (!isPeer(rank, tag, true, "probe")) {
                return Optional.of(NOTHING);
            }
            engine.poll();
            UnexpectedMessage unexpected = space.matcher.unexpectedFor(rank, tag);
            if (unexpected == null && rank == Communicator.ANY_SOURCE) {
                context.requireDeathsAcknowledged("probe");
            } else if (unexpected == null) {
                context.requirePresent(rank, "probe");
            }
            return Optional.ofNullable(unexpected).map(UnexpectedMessage::status);
        });
    }

    public Subscription subscribe(int rank, int tag, Consumer<Message> handler) {
        requireNonNull(handler);
        return engine.locked(() ->
                isPeer(rank, tag, true, "subscribe") ? Subscriber.start(this, messages, rank, tag, handler) : () -> {});
    }

    /** Receives a message that is in no queue. The caller holds the lock. */
    Message receive(UnexpectedMessage unexpected, SegmentAllocator allocator) {
        MemorySegment memory;
        try {
            memory = engine.callUnlocked(
                    () -> allocator.allocate(unexpected.bytes, Long.BYTES).asSlice(0, unexpected.bytes));
            Arguments.requireDestination(context, memory, null, "receive");
            context.requireUsable("receive");
        } catch (RuntimeException | OutOfMemoryError e) {
            space.restore(List.of(unexpected));
            throw e instanceof OutOfMemoryError error ? new NoRoomException(error) : (RuntimeException) e;
        }
        Status status = unexpected.status();
        Receive receive =
                transfers.newReceive("receive", unexpected.source, unexpected.tag, memory, 0, null, unexpected.bytes);
        space.deliver(unexpected, receive);
        transfers.await(receive, false);
        return new Message(status, memory);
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

    private Status awaitReceive(
            int rank, int tag, MemorySegment destination, @Nullable CompiledType type, boolean interruptible) {
        long bytes = Arguments.requireDestination(context, destination, type, "receive");
        if (!isPeer(rank, tag, true, "receive")) {
            return NOTHING;
        }
        Receive receive = transfers.newReceive("receive", rank, tag, destination, 0, type, bytes);
        receive.post();
        transfers.await(receive, interruptible);
        return statusOf(receive);
    }

    private UnexpectedMessage awaitMessage(int rank, int tag, String call) {
        try (Wait wait = context.await("a message", rank)) {
            wait.describeBy(text -> space.describeWaitFor(rank, tag, text));
            wait.ignoreTraffic(true);
            KeyedQueues.Node<Wait> probe = new KeyedQueues.Node<>(wait);
            space.matcher.addProbe(rank, tag, probe);
            try {
                UnexpectedMessage unexpected;
                while ((unexpected = space.matcher.unexpectedFor(rank, tag)) == null) {
                    space.requirePresent(rank, call);
                    wait.throwIfInterrupted();
                    wait.pause();
                }
                return unexpected;
            } finally {
                space.matcher.removeProbe(probe);
            }
        }
    }

    /** Checks the rank, the tag and the communicator, and returns false for {@code NO_RANK}. */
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
