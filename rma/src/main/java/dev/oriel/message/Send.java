package dev.oriel.message;

import static java.util.Objects.requireNonNull;

import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.progress.Task;
import dev.oriel.shm.PeerBlocks;
import dev.oriel.shm.SharedBlocks;
import dev.oriel.shm.SharedMemory;
import dev.oriel.transport.Region;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Accept;
import dev.oriel.wire.MessageRecords.Chunk;
import dev.oriel.wire.MessageRecords.MessageKey;
import dev.oriel.wire.MessageRecords.Offer;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordFormat;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The sender's end of a message that did not go eagerly: offered, then streamed, or copied by the receiver, or read by its card. */
final class Send extends Transfer implements Task {
    private static final int FRAGMENTS_PER_STEP = 8;

    private enum State {
        OFFERED,
        STREAMING,
        LENT
    }

    private State state = State.OFFERED;
    private boolean asPayloads;
    private long lastPayload;
    private @Nullable Region lent;
    private @Nullable Subscriber handler;

    Send(Messages messages, TagSpace space) {
        super(messages, space);
    }

    /** @param mustCopy whether the caller's memory may be gone before the message is */
    void offer(boolean mustCopy) {
        handler = space.collective ? null : Subscriber.current();
        if (mustCopy || handler != null) {
            context.engine().unlocked(this::copyMessage);
            context.engine().counters().bytesCopied += bytes;
        }
        state = State.OFFERED;
        offer = messages.register(this);
        space.countOffers(peer, 1);
        Channel channel = context.channelTo(peer);
        SharedMemory block = type == null && channel.route() == Route.SHARED_MEMORY
                ? SharedBlocks.holding(memory, base, bytes)
                : null;
        long at = context.newRecord(peer, RecordType.OFFER)
                .set(Offer.IS_COLLECTIVE, space.collective)
                .set(Offer.IS_FROM_HANDLER, handler != null)
                .set(Offer.TAG, tag)
                .set(Offer.NUMBER, offer)
                .set(Offer.BYTES, bytes)
                .begin(block == null ? 0 : PeerBlocks.Place.BYTES);
        if (block != null) {
            PeerBlocks.Place.write(block, memory.address() + base, channel.buffer(), at);
        }
        channel.commitAndPush();
    }

    @Override
    boolean isLeftBehind() {
        return handler != null && handler.isAwaited();
    }

    private void copyMessage() {
        MemorySegment source = memory;
        CompiledType sourceType = type;
        try {
            stage(bytes);
        } catch (OutOfMemoryError e) {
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

    void onAccepted(Incoming record) {
        accepted = record.getLong(Accept.BYTES);
        record.require(state == State.OFFERED && accepted >= 0 && accepted <= bytes, "a wrong acceptance");
        if (record.is(Accept.HAS_COPIED)) {
            vouchForCopy();
            return;
        }
        Channel channel = context.channelTo(peer);
        if (record.is(Accept.WANTS_KEY) && isPlain() && memory.scope().isAlive()) {
            lent = context.engine().registry().pin(memory, base, accepted);
        }
        if (lent != null) {
            state = State.LENT;
            context.newRecord(peer, RecordType.MESSAGE_KEY)
                    .set(MessageKey.OFFER, offer)
                    .set(MessageKey.ADDRESS, memory.address() + base)
                    .set(MessageKey.KEY, lent.key())
                    .append();
        } else {
            state = State.STREAMING;
            asPayloads = record.is(Accept.TAKES_PAYLOADS) && isPlain() && channel.takesPayloads();
            lastPayload = 0;
            space.streams.start(peer, this);
        }
    }

    /** Only the sender knows that it has neither closed the arena nor given up, and so let its program write there. */
    private void vouchForCopy() {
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
        record.require(state == State.LENT, "a read that was not allowed");
        fail(context.isRevoked() ? context.revoked(call) : null);
        end();
    }

    @Override
    void check() {
        // A lent key stays valid until the receiver answers, which it does whatever else has happened.
        if (done
                || state == State.STREAMING
                || (state == State.LENT && !context.isDead(peer) && !context.isReleased())) {
            return;
        }
        fail(space.obstacleTo(peer, call));
        if (failure == null && context.hasLeft(peer)) {
            fail(context.left(peer, call));
        }
        if (failure == null && peer == context.self() && context.isClosed()) {
            fail(context.left(peer, call));
        }
        if (failure != null) {
            end();
        }
    }

    @Override
    public int advance() {
        Channel channel = context.channelTo(peer);
        if (!channel.hasSentPayload(lastPayload)) {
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
        fail(context.isDead(peer) && lastPayload != 0 ? context.failed(peer, call) : null);
        space.streams.onDone(peer);
        end();
        return DONE;
    }

    /** Returns true after a payload: one at a time leaves the link free for other traffic. */
    private boolean sendNext(Channel channel) {
        long rest = accepted - position;
        if (asPayloads && channel.prefersPayload(rest)) {
            long chunk = Math.min(rest, Channel.MAX_PAYLOAD_BYTES);
            newChunk(chunk).set(Chunk.AS_PAYLOAD, true).begin(0);
            lastPayload = channel.commitWithPayload(memory, base + position, chunk, this);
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
        return context.newRecord(peer, RecordType.DATA).set(Chunk.OFFER, offer).set(Chunk.BYTES, chunk);
    }

    private void end() {
        if (lent != null) {
            context.engine().registry().unpin(lent);
            lent = null;
        }
        messages.unregister(this);
        space.countOffers(peer, -1);
        release();
        finish();
    }
}
