package dev.oriel.message;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.util.Objects.requireNonNull;

import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.progress.Task;
import dev.oriel.shm.SharedBlocks;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Region;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Chunk;
import dev.oriel.wire.MessageRecords.ClearToSend;
import dev.oriel.wire.MessageRecords.MessageRkey;
import dev.oriel.wire.MessageRecords.ReadyToSend;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordFormat;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The sender's end of a rendezvous. It sends READY_TO_SEND, and {@link #onClearToSend} decides how the data moves. */
final class Send extends Transfer implements Task {
    private static final int FRAGMENTS_PER_STEP = 8;

    private enum State {
        ANNOUNCED,
        STREAMING,
        BEING_READ
    }

    private State state = State.ANNOUNCED;
    private boolean usesZeroCopy;
    private long lastZeroCopySend;
    private @Nullable Region region;
    private @Nullable Subscriber handler;

    Send(Messages messages, TagSpace space) {
        super(messages, space);
    }

    /** The block from which the receiver can copy a message by itself, if there is one. */
    static @Nullable SharedMemory sharedSource(
            Channel channel, MemorySegment memory, long base, @Nullable CompiledType type, long bytes) {
        return type == null && channel.route() == Route.SHARED_MEMORY
                ? SharedBlocks.holding(memory, base, bytes)
                : null;
    }

    /** {@code mustCopy} says that the caller's memory cannot be used after the call returns. */
    void startRendezvous(boolean mustCopy, boolean isSynchronous) {
        handler = space.collective || isSynchronous ? null : Subscriber.current();
        if (mustCopy || handler != null) {
            context.engine().unlocked(this::copyMessage);
            context.engine().counters().bytesCopied += bytes;
            try {
                // A closing, departure or death during the copy did not reach this send, which would then never end.
                space.requirePresent(peer, call);
            } catch (RuntimeException e) {
                release();
                throw e;
            }
        }
        state = State.ANNOUNCED;
        rendezvous = messages.register(this);
        space.openRendezvous.use(peer, 1);
        Channel channel = context.channelTo(peer);
        SharedMemory block = sharedSource(channel, memory, base, type, bytes);
        long at = context.newRecord(peer, RecordType.READY_TO_SEND)
                .set(ReadyToSend.IS_COLLECTIVE, space.collective)
                .set(ReadyToSend.IS_FROM_HANDLER, handler != null)
                .set(ReadyToSend.TAG, tag)
                .set(ReadyToSend.NUMBER, rendezvous)
                .set(ReadyToSend.BYTES, bytes)
                .begin(block == null ? 0 : ReadyToSend.SHARED_SOURCE_BYTES);
        if (block != null) {
            long offset = memory.address() + base - block.segment().address();
            channel.buffer().set(JAVA_LONG_UNALIGNED, at, offset);
            block.writeHandle(channel.buffer(), at + Long.BYTES);
        }
        space.commit(channel);
    }

    /** Ends the send if no receive has answered it, and tells whether it has ended. */
    boolean withdraw() {
        if (!done && state == State.ANNOUNCED) {
            end();
        }
        return done;
    }

    @Override
    boolean isDormant() {
        return state == State.ANNOUNCED && handler == null;
    }

    @Override
    boolean isDetached() {
        return handler != null && handler.isAwaited();
    }

    private void copyMessage() {
        MemorySegment source = memory;
        CompiledType sourceType = type;
        try {
            stage(bytes);
        } catch (ShortageException | OutOfMemoryError e) {
            throw new OutOfResourcesException(
                    context.cannot(call) + "there is no room to stage " + bytes + " bytes. Send from a shared arena",
                    e);
        }
        try {
            Packing.pack(source, sourceType, 0, memory, 0, bytes);
        } catch (IllegalStateException | InternalError memoryGone) {
            abandon();
            throw requireNonNull(failure);
        }
    }

    void onClearToSend(Incoming record) {
        accepted = record.getLong(ClearToSend.BYTES);
        record.require(state == State.ANNOUNCED && accepted >= 0 && accepted <= bytes, "an unexpected CLEAR_TO_SEND");
        if (record.is(ClearToSend.HAS_COPIED)) {
            confirmCopy();
            return;
        }
        wake();
        Channel channel = context.channelTo(peer);
        DirectTransport nic = context.engine().registry().nic();
        if (nic != null
                && record.is(ClearToSend.WANTS_RKEY)
                && isPlain()
                && memory.scope().isAlive()) {
            region = nic.hold(memory, base, accepted);
        }
        if (region != null) {
            state = State.BEING_READ;
            context.newRecord(peer, RecordType.MESSAGE_RKEY)
                    .set(MessageRkey.RENDEZVOUS, rendezvous)
                    .set(MessageRkey.ADDRESS, memory.address() + base)
                    .set(MessageRkey.RKEY, region.rkey())
                    .append();
        } else {
            state = State.STREAMING;
            usesZeroCopy = record.is(ClearToSend.TAKES_ZERO_COPY) && isPlain() && channel.takesZeroCopy();
            lastZeroCopySend = 0;
            space.streams.start(peer, this);
        }
    }

    /** Tells the receiver whether its copy is good. Only the sender knows that the source stayed intact meanwhile. */
    private void confirmCopy() {
        boolean intact = memory.scope().isAlive();
        newChunk(0)
                .set(Chunk.COPY_IS_GOOD, intact)
                .set(Chunk.SOURCE_LOST, !intact)
                .send();
        if (!intact) {
            onBufferLost();
        }
        end();
    }

    void onRead(Incoming record) {
        record.require(state == State.BEING_READ, "a read that was not allowed");
        fail(context.isRevoked() ? context.revoked(call) : null);
        end();
    }

    @Override
    void check() {
        // A granted rkey stays valid until the receiver answers, which it does whatever else has happened.
        if (done
                || state == State.STREAMING
                || (state == State.BEING_READ && !context.isDead(peer) && !context.isReleased())) {
            return;
        }
        fail(space.obstacleTo(peer, call));
        if (failure == null && context.hasLeft(peer)) {
            fail(context.left(peer, call));
        }
        if (failure != null) {
            end();
        }
    }

    @Override
    public int advance() {
        Channel channel = context.channelTo(peer);
        if (!channel.hasSentZeroCopy(lastZeroCopySend)) {
            return IDLE;
        }
        fail(position < accepted ? space.obstacleTo(peer, call) : null);
        int sent = 0;
        for (; sent < FRAGMENTS_PER_STEP && position < accepted && failure == null && !channel.isBackedUp(); sent++) {
            if (sendNext(channel)) {
                return WORKED;
            }
        }
        if (position < accepted && failure == null) {
            return sent > 0 ? WORKED : IDLE;
        }
        if (position < accepted && failure instanceof IllegalStateException) {
            newChunk(0).set(Chunk.SOURCE_LOST, true).append();
        }
        fail(context.isDead(peer) && lastZeroCopySend != 0 ? context.failed(peer, call) : null);
        space.streams.onDone(peer);
        end();
        return DONE;
    }

    /** Returns true after a zero-copy send. Only one is under way at a time, so that other traffic gets its turn. */
    private boolean sendNext(Channel channel) {
        long rest = accepted - position;
        if (usesZeroCopy && channel.prefersZeroCopy(rest)) {
            long chunk = Math.min(rest, Channel.MAX_ZERO_COPY_BYTES);
            newChunk(chunk).set(Chunk.IS_ZERO_COPY, true).begin(0);
            lastZeroCopySend = channel.commitWithZeroCopy(memory, base + position, chunk, this);
            position += chunk;
            return true;
        }
        int chunk = (int) Math.min(rest, RecordFormat.MAX_DATA_BYTES);
        long at = newChunk(chunk).begin(chunk);
        try {
            Packing.pack(memory, type, base + position, channel.buffer(), at, chunk);
        } catch (IllegalStateException | InternalError memoryGone) {
            onBufferLost();
            return false;
        }
        channel.commit();
        position += chunk;
        context.engine().counters().bytesCopied += chunk;
        return false;
    }

    private Outgoing newChunk(long chunk) {
        return context.newRecord(peer, RecordType.DATA)
                .set(Chunk.RENDEZVOUS, rendezvous)
                .set(Chunk.BYTES, chunk);
    }

    private void end() {
        if (region != null) {
            region.release();
            region = null;
        }
        messages.unregister(this);
        space.openRendezvous.use(peer, -1);
        release();
        finish();
    }
}
