package dev.oriel.message;

import dev.oriel.datatype.Packing;
import dev.oriel.engine.Channel;
import dev.oriel.engine.Incoming;
import dev.oriel.engine.RecordType;
import dev.oriel.engine.Records;
import dev.oriel.engine.Task;
import dev.oriel.transport.Region;
import org.jspecify.annotations.Nullable;

/** The sender's end of a message that did not go eagerly: offered, then streamed or read by the receiver's card. */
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

    Send(Messages messages, Lane lane) {
        super(messages, lane);
    }

    void offer() {
        state = State.OFFERED;
        offer = messages.register(this);
        lane.countOffers(peer, 1);
        Channel channel = context.channelTo(peer);
        channel.append(RecordType.OFFER, context.id(), lane.code, tag, offer, bytes);
        channel.push();
    }

    void onAccepted(Incoming record) {
        accepted = record.second();
        record.require(state == State.OFFERED && accepted >= 0 && accepted <= bytes, "a wrong acceptance");
        Channel channel = context.channelTo(peer);
        if ((record.flags() & Receive.WANTS_KEY) != 0
                && isPlain()
                && memory.scope().isAlive()) {
            lent = context.engine().registry().pin(memory, base, accepted);
        }
        if (lent != null) {
            state = State.LENT;
            channel.append(RecordType.MESSAGE_KEY, context.id(), 0, lent.key(), offer, memory.address() + base);
        } else {
            state = State.STREAMING;
            asPayloads = (record.flags() & Receive.TAKES_PAYLOADS) != 0 && isPlain() && channel.takesPayloads();
            lastPayload = 0;
            lane.streams.start(peer, this);
        }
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
        fail(lane.obstacleTo(peer, call));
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
        fail(position < accepted ? lane.obstacleTo(peer, call) : null);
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
            channel.append(RecordType.DATA, context.id(), Receive.LOST, 0, offer, 0);
        }
        fail(context.isDead(peer) && lastPayload != 0 ? context.failed(peer, call) : null);
        lane.streams.onDone(peer);
        end();
        return DONE;
    }

    /** Returns true after a payload: one at a time leaves the link free for other traffic. */
    private boolean sendNext(Channel channel) {
        long rest = accepted - position;
        if (asPayloads && channel.prefersPayload(rest)) {
            long chunk = Math.min(rest, Channel.MAX_PAYLOAD_BYTES);
            channel.begin(RecordType.DATA, context.id(), Receive.PAYLOAD, 0, offer, chunk, 0);
            lastPayload = channel.commitWithPayload(memory, base + position, chunk, this);
            position += chunk;
            return true;
        }
        int chunk = (int) Math.min(rest, Records.MAX_DATA_BYTES);
        long at = channel.begin(RecordType.DATA, context.id(), 0, 0, offer, chunk, chunk);
        try {
            Packing.pack(memory, type, base + position, channel.buffer(), at, chunk);
        } catch (IllegalStateException arenaClosed) {
            onBufferLost();
            return false;
        }
        channel.commit();
        position += chunk;
        context.engine().counters().bytesCopied += chunk;
        return false;
    }

    private void end() {
        if (lent != null) {
            context.engine().registry().unpin(lent);
            lent = null;
        }
        messages.unregister(this);
        lane.countOffers(peer, -1);
        release();
        finish();
    }
}
