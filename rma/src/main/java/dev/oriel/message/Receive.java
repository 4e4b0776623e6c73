package dev.oriel.message;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.DatatypeMismatchException;
import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Status;
import dev.oriel.TruncatedMessageException;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.progress.Task;
import dev.oriel.progress.Wait;
import dev.oriel.shm.PeerBlocks;
import dev.oriel.spi.FailedElsewhereException;
import dev.oriel.transport.DirectLink;
import dev.oriel.transport.Link;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Chunk;
import dev.oriel.wire.MessageRecords.ClearToSend;
import dev.oriel.wire.MessageRecords.MessageRead;
import dev.oriel.wire.MessageRecords.MessageRkey;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.ZeroCopyReceive;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The receiver's end of a message. It is posted and then matched. An eager message is then complete, or FILLING
 * with its rest. For a rendezvous it is COPYING from the sender's shared memory, FILLING from DATA records, or READING through its own NIC.
 */
final class Receive extends Transfer implements Task, ZeroCopyReceive.Listener, Wait.Detail {

    /** Between two copies of this size without the lock, the receive looks for failures. */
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

    /** Set if this receive stays posted, and only passes messages on to a subscription. */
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
    private SharedMemory.Handle sharedSource = SharedMemory.Handle.NONE;
    private long zeroCopyBytes;
    /** Where the message starts: in the shared source, or in the sender's registered memory. */
    private long address;

    private int rkey;
    private long readUntil;
    private MemorySegment block = MemorySegment.NULL;

    @SuppressWarnings("UnnecessaryLambda") // Made once, so that a receive allocates nothing.
    private final Supplier<Boolean> copying = () -> tryStore(block, address + position, restUpTo(MAX_COPY_BYTES));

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

    @Override
    boolean isDormant() {
        return state == State.POSTED;
    }

    /** The data is an eager message or its start, or the shared source of a rendezvous, or empty. */
    void match(int source, int messageTag, long size, long number, MemorySegment data, long at, int dataBytes) {
        if (state == State.POSTED) {
            space.matcher.withdraw(this);
        }
        peer = source;
        tag = messageTag;
        messageBytes = size;
        rendezvous = number;
        accepted = Math.min(size, bytes);
        if (staged) {
            tryToStage();
        }
        if (rendezvous == UnexpectedMessage.EAGER) {
            long first = Math.min(dataBytes, accepted);
            store(data, at, first);
            position = first;
            space.returnCredit(source, size);
            if (position == accepted) {
                conclude();
            } else {
                wake();
                startFilling();
            }
            return;
        }
        wake();
        if (dataBytes > 0 && accepted > 0 && readSharedSource(data, at)) {
            state = State.COPYING;
            messages.register(this);
            if (request != null) {
                space.streams.start(peer, this);
            }
        } else {
            sendClearToSend(false);
        }
    }

    void onData(Incoming record) {
        long sent = record.getLong(Chunk.BYTES);
        // The sender of an eager message does not know how much the receive takes.
        long chunk = rendezvous == UnexpectedMessage.EAGER ? restUpTo(sent) : sent;
        record.require(state == State.FILLING && chunk >= 0 && chunk <= accepted - position, "data that does not fit");
        if (record.is(Chunk.SOURCE_LOST)) {
            fail(senderLostIt());
            end();
        } else if (record.is(Chunk.COPY_IS_GOOD)) {
            record.require(position == accepted, "a copy that was not made");
            end();
        } else if (record.is(Chunk.IS_ZERO_COPY)) {
            record.require(isPlain(), "unexpected zero-copy data");
            zeroCopyBytes = chunk;
            context.channelTo(peer).zeroCopyReceive().expect(memory, base + position, chunk, this);
        } else {
            record.require(record.dataBytes() == sent, "data of the wrong size");
            store(record.buffer(), record.dataOffset(), chunk);
            context.engine().counters().bytesCopied += chunk;
            advanceBy(chunk);
        }
    }

    @Override
    public void onZeroCopyReceived(int rank, boolean intact) {
        if (!intact && memory.scope().isAlive() && !Buffers.mapsFile(memory)) {
            fail(senderLostIt());
        } else if (!intact) {
            onBufferLost();
        }
        advanceBy(zeroCopyBytes);
    }

    void onRkey(Incoming record) {
        record.require(state == State.FILLING && position == 0 && mayRead(), "an unwanted rkey");
        state = State.READING;
        rkey = record.getInt(MessageRkey.RKEY);
        address = record.getLong(MessageRkey.ADDRESS);
        readUntil = 0;
        space.streams.start(peer, this);
    }

    /** Takes more of the message from its sender's memory. */
    @Override
    public int advance() {
        if (state == State.READING) {
            return read();
        }
        if (!done && copy()) {
            return WORKED;
        }
        space.streams.onDone(peer);
        return DONE;
    }

    boolean isCopying() {
        return state == State.COPYING;
    }

    /**
     * Copies more from the sender's memory, and returns whether any is left. A blocking receive's own thread does that
     * without the lock. For a request, whoever polls copies as much as a fragment holds.
     */
    boolean copy() {
        PeerBlocks blocks = context.engine().peerBlocks();
        fail(space.obstacleTo(peer, call));
        MemorySegment mapped = failure == null ? blocks.hold(sharedSource) : null;
        if (mapped != null) {
            block = mapped;
            long chunk = restUpTo(request == null ? MAX_COPY_BYTES : Link.FRAGMENT_BYTES);
            try {
                if (!(request == null
                        ? context.engine().callUnlocked(copying)
                        : tryStore(block, address + position, chunk))) {
                    onBufferLost();
                }
            } finally {
                blocks.release();
            }
            position += chunk;
            if (position < accepted) {
                return true;
            }
        }
        RuntimeException obstacle = space.obstacleTo(peer, call);
        if (obstacle != null) {
            fail(obstacle);
            end();
        } else {
            // If the source could not be mapped, the sender streams it. If this buffer was lost, nothing need move.
            boolean copied = position == accepted || failure != null;
            position = copied ? accepted : 0;
            sendClearToSend(copied);
        }
        return false;
    }

    private long restUpTo(long most) {
        return Math.min(accepted - position, most);
    }

    private int read() {
        DirectLink nic = context.channelTo(peer).directLink();
        if (position < accepted || nic == null) {
            fail(space.obstacleTo(peer, call));
        }
        if (position < accepted && !memory.scope().isAlive()) {
            onBufferLost();
        }
        if (nic != null && position < accepted && failure == null) {
            long asked = nic.tryRead(memory, base + position, accepted - position, address + position, rkey, this);
            position += asked;
            readUntil = nic.posted();
            return asked > 0 ? WORKED : IDLE;
        }
        if (nic != null ? nic.completed() < readUntil : failure == null) {
            return IDLE;
        }
        context.newRecord(peer, RecordType.MESSAGE_READ)
                .set(MessageRead.RENDEZVOUS, rendezvous)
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
            // A blocking receive may be copying without the lock, and looks for itself.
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
        if (!withdraw(null) && (state == State.FILLING || state == State.COPYING)) {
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
        } catch (ShortageException | OutOfMemoryError e) {
            fail(new OutOfResourcesException(
                    context.cannot(call) + "there is no room to stage " + accepted
                            + " bytes. Receive into a shared arena",
                    e));
            accepted = 0;
        }
    }

    private boolean readSharedSource(MemorySegment data, long at) {
        address = data.get(JAVA_LONG_UNALIGNED, at);
        sharedSource = context.engine().peerBlocks().readHandle(data, at + Long.BYTES);
        return address >= 0 && sharedSource.bytes() >= messageBytes && address <= sharedSource.bytes() - messageBytes;
    }

    private void sendClearToSend(boolean hasCopied) {
        context.newRecord(peer, RecordType.CLEAR_TO_SEND)
                .set(ClearToSend.RENDEZVOUS, rendezvous)
                .set(ClearToSend.BYTES, accepted)
                .set(ClearToSend.WANTS_RKEY, accepted > 0 && mayRead())
                .set(ClearToSend.TAKES_ZERO_COPY, isPlain())
                .set(ClearToSend.HAS_COPIED, hasCopied)
                .send();
        if (accepted == 0) {
            conclude();
        } else {
            startFilling();
        }
    }

    private void startFilling() {
        state = State.FILLING;
        messages.register(this);
    }

    private boolean mayRead() {
        return type == null && context.channelTo(peer).directLink() != null;
    }

    private void store(MemorySegment data, long at, long length) {
        if (!tryStore(data, at, length)) {
            onBufferLost();
        }
    }

    private boolean tryStore(MemorySegment data, long at, long length) {
        try {
            Packing.unpack(data, at, memory, type, base + position, length);
            return true;
        } catch (IllegalStateException | InternalError memoryGone) {
            return false;
        }
    }

    private void advanceBy(long chunk) {
        position += chunk;
        if (position == accepted) {
            end();
        }
    }

    private void stopFilling() {
        context.channelTo(peer).zeroCopyReceive().drop(this);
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
                + " lost its buffer while it sent: the arena was closed, the file cut short, or the call given up");
    }
}
