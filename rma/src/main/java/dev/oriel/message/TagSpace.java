package dev.oriel.message;

import dev.oriel.Communicator;
import dev.oriel.group.Context;
import dev.oriel.shm.PeerBlocks;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Credit;
import dev.oriel.wire.MessageRecords.Eager;
import dev.oriel.wire.MessageRecords.Offer;
import dev.oriel.wire.MessageRecords.Raise;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One space of tags in a communicator, with its own matching and credit: the program's, or the collectives'. */
final class TagSpace {
    /** What a waiting message costs its receiver besides its data. */
    private static final int OVERHEAD_BYTES = 128;

    private static final int CREDIT_STEP_BYTES = 64 * 1024;

    /** Per sender: a thousand messages of 4 KiB, and the credit that has yet to be handed back. */
    private static final int CREDIT_BYTES = 1024 * (4096 + OVERHEAD_BYTES) + CREDIT_STEP_BYTES;

    /** Per sender. A receiver keeps about 250 bytes for each. */
    private static final int MAX_OPEN_OFFERS = 1 << 17;

    // For all senders together.
    private static final long TOTAL_CREDIT_BYTES = 256 << 20;
    private static final long TOTAL_OPEN_OFFERS = 1 << 20;

    private static final int MAX_IDLE_MESSAGES = 64;

    final Context context;
    final Matcher matcher = new Matcher();
    final Streams streams;

    final boolean collective;
    private final Allowance credit;
    private final Allowance offers;
    private final int[] creditOwed;
    private final int creditStepBytes;
    private final List<UnexpectedMessage> idle = new ArrayList<>();
    private long arrived;
    private long delivered;

    TagSpace(Context context, boolean collective) {
        this.context = context;
        this.collective = collective;
        streams = new Streams(context);

        credit = new Allowance(context, collective, false, CREDIT_BYTES, TOTAL_CREDIT_BYTES);
        offers = new Allowance(context, collective, true, MAX_OPEN_OFFERS, TOTAL_OPEN_OFFERS);
        creditOwed = new int[context.size()];
        creditStepBytes = Math.min(CREDIT_STEP_BYTES, credit.share / 4);
    }

    boolean hasCredit(int member, int bytes) {
        if (!credit.covers(member, bytes + OVERHEAD_BYTES)) {
            // A rank that only sends has not looked at what came back.
            context.engine().poll();
        }
        return credit.covers(member, bytes + OVERHEAD_BYTES);
    }

    /** Asks for more credit if a message needs it, and tells whether an answer is due. */
    boolean awaitsCredit(int member, int bytes) {
        return !hasCredit(member, bytes) && credit.askForMore(member);
    }

    void spendCredit(int member, int bytes) {
        credit.use(member, bytes + OVERHEAD_BYTES);
    }

    void onCredit(int member, int bytes) {
        credit.use(member, -bytes);
    }

    void onRaise(int member, Incoming record) {
        (record.is(Raise.IS_OF_OFFERS) ? offers : credit).onRaise(member, record);
    }

    /** An eager message has been received or dropped. */
    void returnCredit(int member, long bytes) {
        creditOwed[member] += (int) bytes + OVERHEAD_BYTES;
        if (creditOwed[member] >= creditStepBytes) {
            context.newRecord(member, RecordType.CREDIT)
                    .set(Credit.IS_COLLECTIVE, collective)
                    .set(Credit.BYTES, creditOwed[member])
                    .send();
            creditOwed[member] = 0;
        }
    }

    /** A handler may make one offer beyond the limit, by which the receiver's handler learns that it is awaited. */
    boolean mayOffer(int member, boolean isHandler) {
        boolean may = offers.covers(member, isHandler ? 0 : 1);
        if (!may) {
            offers.askForMore(member);
        }
        return may;
    }

    void countOffers(int member, int change) {
        offers.use(member, change);
    }

    /** Takes a MESSAGE or an OFFER, unless it has to wait for its receive and there is no heap for that. */
    boolean onMessage(int member, Incoming record, boolean eager) {
        int tag = record.getInt(eager ? Eager.TAG : Offer.TAG);
        long bytes = eager ? record.dataBytes() : record.getLong(Offer.BYTES);
        long offer = eager ? UnexpectedMessage.EAGER : record.getLong(Offer.NUMBER);
        record.require(tag >= 0 && bytes >= 0 && (eager || offer > 0), "a negative tag or size");
        record.require(eager || record.dataBytes() == 0 || record.dataBytes() == PeerBlocks.Place.BYTES, "a cut place");
        if (context.isRevoked() || context.isClosed()) {
            return true;
        }
        Receive receive = matcher.receiveFor(member, tag);
        if (receive != null && receive.subscriber == null) {
            receive.match(member, tag, bytes, offer, record.buffer(), record.dataOffset(), record.dataBytes());
            return true;
        }
        UnexpectedMessage unexpected;
        try {
            unexpected = withRoomFor(record.dataBytes());
        } catch (OutOfMemoryError nothingHasChanged) {
            return false;
        }
        unexpected.order = ++arrived;
        unexpected.source = member;
        unexpected.tag = tag;
        unexpected.isFromHandler = record.is(eager ? Eager.IS_FROM_HANDLER : Offer.IS_FROM_HANDLER);
        unexpected.bytes = bytes;
        unexpected.offer = offer;

        unexpected.dataBytes = record.dataBytes();
        MemorySegment.copy(record.buffer(), record.dataOffset(), unexpected.data, 0, record.dataBytes());
        route(unexpected, receive);
        return true;
    }

    private UnexpectedMessage withRoomFor(int bytes) {
        UnexpectedMessage unexpected = idle.isEmpty() ? new UnexpectedMessage() : idle.removeLast();
        long spareBytes = unexpected.data.byteSize() - bytes;
        // Credit pays for a message's own size, so only a few may wait in the buffers of larger ones.
        if (spareBytes < 0 || (spareBytes > OVERHEAD_BYTES && arrived - delivered >= MAX_IDLE_MESSAGES)) {
            unexpected.data = MemorySegment.ofArray(new byte[bytes]);
        }
        return unexpected;
    }

    /** Gives a receive a message that is in no queue. */
    void deliver(UnexpectedMessage unexpected, Receive receive) {
        receive.match(
                unexpected.source,
                unexpected.tag,
                unexpected.bytes,
                unexpected.offer,
                unexpected.data,
                0,
                unexpected.dataBytes);
        delivered++;
        if (idle.size() < MAX_IDLE_MESSAGES) {
            idle.add(unexpected);
        }
    }

    /** Puts messages that were taken but not received back in their places. */
    void restore(Collection<UnexpectedMessage> taken) {
        if (!taken.isEmpty() && !context.isRevoked() && !context.isClosed()) {
            List<UnexpectedMessage> all = matcher.takeAll(Communicator.ANY_SOURCE, Communicator.ANY_TAG);
            all.addAll(taken);
            all.sort(Comparator.comparingLong(unexpected -> unexpected.order));
            all.forEach(unexpected -> route(unexpected, matcher.receiveFor(unexpected.source, unexpected.tag)));
            context.engine().wakeSleepers();
        }
    }

    /** A dead rank's eager messages are whole, and stay; its offers can never be filled. */
    void dropOffersFrom(int member) {
        List<UnexpectedMessage> all = matcher.takeAll(Communicator.ANY_SOURCE, Communicator.ANY_TAG);
        all.stream()
                .filter(unexpected -> unexpected.source != member || unexpected.offer == UnexpectedMessage.EAGER)
                .forEach(matcher::add);
    }

    /** Names the tag that is awaited, and that of a message which has come instead. */
    void describeWaitFor(int member, int tag, StringBuilder text) {
        if (tag != Communicator.ANY_TAG) {
            text.append(" with tag ").append(tag);
        }
        UnexpectedMessage other = matcher.unexpectedFor(member, Communicator.ANY_TAG);
        if (other != null) {
            text.append(", while one with tag ").append(other.tag).append(" is queued");
        }
    }

    /** Why nothing more can pass between this rank and a member, or null. Both ends come to the same verdict. */
    @Nullable
    RuntimeException obstacleTo(int member, String call) {
        if (context.isRevoked()) {
            return context.revoked(call);
        }
        if (context.isDead(member)) {
            return context.failed(member, call);
        }
        if (collective && context.hasDead()) {
            return context.failed(context.deadMembers().nextSetBit(0), call);
        }
        return context.isReleased() ? context.left(member, call) : null;
    }

    /** Throws unless a message that has not been matched yet still could be. The member may be a wildcard. */
    void requirePresent(int member, String call) {
        if (member == Communicator.ANY_SOURCE) {
            context.requireSomeoneElse(call);
            return;
        }
        if (collective) {
            context.requireAllAlive(call);
        }
        context.requirePresent(member, call);
    }

    private void route(UnexpectedMessage unexpected, @Nullable Receive receive) {
        if (receive == null) {
            matcher.add(unexpected);
        } else if (receive.subscriber != null) {
            receive.subscriber.add(unexpected);
        } else {
            deliver(unexpected, receive);
        }
    }
}
