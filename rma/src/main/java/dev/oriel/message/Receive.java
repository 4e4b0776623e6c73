package dev.oriel.message;

import static java.util.Objects.requireNonNull;

import dev.oriel.DatatypeMismatchException;
import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Status;
import dev.oriel.TruncatedMessageException;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.memory.Buffers;
import dev.oriel.progress.Task;
import dev.oriel.progress.Wait;
import dev.oriel.recovery.FailedElsewhereException;
import dev.oriel.shm.PeerBlocks;
import dev.oriel.transport.DirectLink;
import dev.oriel.wire.ExpectedPayload;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Accept;
import dev.oriel.wire.MessageRecords.Chunk;
import dev.oriel.wire.MessageRecords.MessageKey;
import dev.oriel.wire.MessageRecords.MessageRead;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The receiver's end of a message: posted, then matched, and for an offer filled by data, by a copy or by its own card. */
final class Receive extends Transfer implements Task, ExpectedPayload.Listener, Wait.Detail {

    /** Others get their turn after so much. */
    private static final long MAX_COPY_BYTES = 1 << 20;

    private enum State {
        IDLE,
        POSTED,
        COPYING,
        FILLING,
        READING
    }

    final KeyedQueues.Node<Receive> node = new KeyedQueues.Node<>(this);
    long order;

    /** Set if this is a standing receive, which only passes messages on. */
    @Nullable
    Subscriber subscriber;

    /** Whether the message goes to a private buffer, made once its size is known. */
    boolean staged;

    /** The type as it was given, even if it is contiguous. */
    @Nullable
    CompiledType elements;

    /** The size of the message that matched. */
    long messageBytes;

    private State state = State.IDLE;
    private PeerBlocks.@Nullable Place place;
    private long payloadBytes;
    private long address;
    private int key;
    private long readUntil;

    Receive(Messages messages, TagSpace space) {
        super(messages, space);
    }

    void post() {
        UnexpectedMessage unexpected = subscriber == null ? space.matcher.unexpectedFor(peer, tag) : null;
        if (unexpected != null) {
            space.matcher.remove(unexpected);
            space.deliver(unexpected, this);
        } else {
            state = State.POSTED;
            space.matcher.post(this);
        }
    }

    /** Ends the receive if nothing has matched it, and tells whether it did. */
    boolean withdraw(@Nullable RuntimeException cause) {
        if (state != State.POSTED) {
            return false;
        }
        space.matcher.withdraw(this);
        state = State.IDLE;
        fail(cause);
        finish();
        return true;
    }

    boolean isPosted() {
        return state == State.POSTED;
    }

    /** The data is an eager message, or the place of an offered one, or empty. */
    void match(int source, int messageTag, long size, long offerNumber, MemorySegment data, long at, int dataBytes) {
        if (state == State.POSTED) {
            space.matcher.withdraw(this);
        }
        peer = source;
        tag = messageTag;
        messageBytes = size;
        offer = offerNumber;
        accepted = Math.min(size, bytes);
        if (staged) {
            tryToStage();
        }
        if (offer == UnexpectedMessage.EAGER) {
            store(data, at, accepted);
            space.returnCredit(source, size);
            conclude();
        } else if (dataBytes > 0 && accepted > 0 && findPlace(data, at)) {
            state = State.COPYING;
            messages.register(this);
            space.streams.start(peer, this);
        } else {
            accept(false);
        }
    }

    void onData(Incoming record) {
        long chunk = record.getLong(Chunk.BYTES);
        record.require(state == State.FILLING && chunk >= 0 && chunk <= accepted - position, "data that does not fit");
        if (record.is(Chunk.SOURCE_LOST)) {
            fail(senderLostIt());
            end();
        } else if (record.is(Chunk.COPY_IS_GOOD)) {
            record.require(position == accepted, "a copy that was not made");
            end();
        } else if (record.is(Chunk.AS_PAYLOAD)) {
            record.require(isPlain(), "an unwanted payload");
            payloadBytes = chunk;
            context.channelTo(peer).expectedPayload().expectPayload(memory, base + position, chunk, this);
        } else {
            record.require(record.dataBytes() == chunk, "data of the wrong size");
            store(record.buffer(), record.dataOffset(), chunk);
            context.engine().counters().bytesCopied += chunk;
            advanceBy(chunk);
        }
    }

    @Override
    public void onPayload(int rank, boolean intact) {
        if (!intact && memory.scope().isAlive() && !Buffers.mapsFile(memory)) {
            fail(senderLostIt());
        } else if (!intact) {
            onBufferLost();
        }
        advanceBy(payloadBytes);
    }

    void onKey(Incoming record) {
        record.require(state == State.FILLING && position == 0 && mayRead(), "an unwanted key");
        state = State.READING;
        key = record.getInt(MessageKey.KEY);
        address = record.getLong(MessageKey.ADDRESS);
        readUntil = 0;
        space.streams.start(peer, this);
    }

    /** Takes more of the message from its sender's memory. */
    @Override
    public int advance() {
        return state == State.READING ? read() : copy();
    }

    private int copy() {
        if (done) {
            space.streams.onDone(peer);
            return DONE;
        }
        fail(space.obstacleTo(peer, call));
        MemorySegment block = failure == null ? context.engine().peerBlocks().map(requireNonNull(place)) : null;
        if (block != null) {
            long chunk = Math.min(accepted - position, MAX_COPY_BYTES);
            store(block, requireNonNull(place).offset() + position, chunk);
            position += chunk;
            if (position < accepted) {
                return WORKED;
            }
        }
        space.streams.onDone(peer);
        if (space.obstacleTo(peer, call) != null) {
            end();
        } else {
            // A buffer that is lost here is no failure of the sender.
            boolean copied = position == accepted || failure != null;
            position = copied ? accepted : 0;
            accept(copied);
        }
        return DONE;
    }

    private int read() {
        DirectLink card = context.channelTo(peer).directLink();
        if (position < accepted || card == null) {
            fail(space.obstacleTo(peer, call));
        }
        if (position < accepted && !memory.scope().isAlive()) {
            onBufferLost();
        }
        if (card != null && position < accepted && failure == null) {
            long asked = card.tryRead(memory, base + position, accepted - position, address + position, key, this);
            position += asked;
            readUntil = card.posted();
            return asked > 0 ? WORKED : IDLE;
        }
        if (card != null ? card.completed() < readUntil : failure == null) {
            return IDLE;
        }
        context.newRecord(peer, RecordType.MESSAGE_READ)
                .set(MessageRead.OFFER, offer)
                .send();
        space.streams.onDone(peer);
        end();
        return DONE;
    }

    @Override
    void check() {
        if (state == State.POSTED && subscriber == null) {
            try {
                space.requirePresent(peer, call);
            } catch (RuntimeException e) {
                withdraw(e);
            }
        } else if (state == State.FILLING || (state == State.COPYING && request != null)) {
            // A blocking receive is reused, and so must wait for its task to end.
            RuntimeException obstacle = space.obstacleTo(peer, call);
            if (obstacle != null) {
                fail(obstacle);
                stopFilling();
            }
        }
    }

    @Override
    void abandon() {
        super.abandon();
        if (!withdraw(null) && state == State.FILLING) {
            stopFilling();
        }
    }

    @Override
    public void describe(StringBuilder text) {
        if (state == State.POSTED && !space.collective) {
            space.describeWaitFor(peer, tag, text);
        }
    }

    Status status() {
        return new Status(peer, tag, messageBytes);
    }

    private void tryToStage() {
        try {
            stage(accepted);
        } catch (OutOfResourcesException | OutOfMemoryError e) {
            fail(new OutOfResourcesException(
                    context.cannot(call) + "there is no room to stage " + accepted
                            + " bytes. Receive into a shared arena",
                    e));
            accepted = 0;
        }
    }

    private boolean findPlace(MemorySegment data, long at) {
        place = place != null ? place : new PeerBlocks.Place();
        return place.read(data, at, messageBytes);
    }

    private void accept(boolean hasCopied) {
        context.newRecord(peer, RecordType.ACCEPT)
                .set(Accept.OFFER, offer)
                .set(Accept.BYTES, accepted)
                .set(Accept.WANTS_KEY, accepted > 0 && mayRead())
                .set(Accept.TAKES_PAYLOADS, isPlain())
                .set(Accept.HAS_COPIED, hasCopied)
                .send();
        if (accepted == 0) {
            conclude();
        } else {
            state = State.FILLING;
            messages.register(this);
        }
    }

    private boolean mayRead() {
        return type == null && context.channelTo(peer).directLink() != null;
    }

    private void store(MemorySegment data, long at, long length) {
        try {
            Packing.unpack(data, at, memory, type, base + position, length);
        } catch (IllegalStateException | InternalError memoryGone) {
            onBufferLost();
        }
    }

    private void advanceBy(long chunk) {
        position += chunk;
        if (position == accepted) {
            end();
        }
    }

    private void stopFilling() {
        context.channelTo(peer).expectedPayload().dropPayload(this);
        end();
    }

    private void end() {
        messages.unregister(this);
        conclude();
    }

    private void conclude() {
        state = State.IDLE;
        if (messageBytes > bytes) {
            fail(new TruncatedMessageException(context.cannot(call) + "the message from rank " + peer + " with tag "
                    + tag + " has " + messageBytes + " bytes, and the buffer holds " + bytes
                    + ". The rest was dropped. Use a larger buffer, or receive with an allocator"));
        } else if (elements != null && !elements.isElementBoundary(messageBytes)) {
            fail(new DatatypeMismatchException(context.cannot(call) + "the " + messageBytes + " bytes from rank " + peer
                    + " end inside an element. Send and receive with types of the same elements"));
        }
        finish();
    }

    private OrielException senderLostIt() {
        return new FailedElsewhereException(context.cannot(call) + "rank " + peer
                + " lost its buffer while it sent: the arena was closed, or the file cut short");
    }
}
