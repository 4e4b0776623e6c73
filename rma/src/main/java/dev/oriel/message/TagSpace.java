package dev.oriel.message;

import dev.oriel.Communicator;
import dev.oriel.group.Context;
import dev.oriel.settings.Setting;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Chunk;
import dev.oriel.wire.MessageRecords.Credit;
import dev.oriel.wire.MessageRecords.Eager;
import dev.oriel.wire.MessageRecords.Raise;
import dev.oriel.wire.MessageRecords.ReadyToSend;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** One space of tags in a communicator, with its own matching and credit: the program's, or the collectives'. */
final class TagSpace {
    /** What a waiting message costs its receiver besides its data. */
    private static final int OVERHEAD_BYTES = 128;

    private static final int CREDIT_STEP_BYTES = 512 * 1024;

    private static final int MIN_CREDIT_BYTES = 4 << 20;

    /** Each sender's limit. A receiver keeps about 250 bytes for each rendezvous. */
    private static final int MAX_OPEN_RENDEZVOUS = 1 << 17;

    // For all senders together.
    private static final long TOTAL_CREDIT_BYTES = 256 << 20;
    private static final long TOTAL_OPEN_RENDEZVOUS = 1 << 20;

    private static final int MAX_IDLE_MESSAGES = 64;

    final Context context;
    final Matcher matcher = new Matcher();
    final Streams streams;

    final boolean collective;
    final int eagerBytes;
    final Credits credit;
    final Credits openRendezvous;

    private final int[] creditOwed;
    private final int creditStepBytes;
    private final List<UnexpectedMessage> idle = new ArrayList<>();
    /** By sender, the unexpected message whose rest is arriving. */
    private final Int2ObjectHashMap<UnexpectedMessage> assembling = new Int2ObjectHashMap<>();

    private long arrived;
    private long delivered;

    TagSpace(Context context, boolean collective, int eagerBytes) {
        this.eagerBytes = eagerBytes;
        this.context = context;
        this.collective = collective;
        streams = new Streams(context);
        // Room for 256 messages of the eager limit, a thousand overheads, and credit that has yet to be given back.
        int creditBytes = Math.max(MIN_CREDIT_BYTES, 256 * eagerBytes) + 1024 * OVERHEAD_BYTES + CREDIT_STEP_BYTES;
        credit = new Credits(context, collective, false, creditBytes, TOTAL_CREDIT_BYTES);
        openRendezvous = new Credits(context, collective, true, MAX_OPEN_RENDEZVOUS, TOTAL_OPEN_RENDEZVOUS);
        creditOwed = new int[context.size()];
        creditStepBytes = Math.min(CREDIT_STEP_BYTES, credit.share / 4);
    }

    /** A collective pushes by itself, since its next part or a step of its call check can share the fragment. */
    void commit(Channel channel) {
        if (collective) {
            channel.commit();
        } else {
            channel.commitAndPush();
        }
    }

    boolean hasCredit(int member, int bytes) {
        if (!credit.covers(member, bytes + OVERHEAD_BYTES)) {
            // A rank that only sends never polls, so credit may have come back unseen.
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

    void onRaise(int member, Incoming record) {
        (record.is(Raise.COUNTS_RENDEZVOUS) ? openRendezvous : credit).onRaise(member, record);
    }

    /** Gives back the credit of an eager message that was received. It is sent in batches. */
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

    /** A handler may start one rendezvous beyond the limit, which tells the receiver's handler that it is awaited. */
    boolean mayStartRendezvous(int member, boolean isHandler) {
        boolean may = openRendezvous.covers(member, isHandler ? 0 : 1);
        if (!may) {
            openRendezvous.askForMore(member);
        }
        return may;
    }

    /** Takes a MESSAGE or a READY_TO_SEND. Returns false if the heap has no room to keep it; it is delivered again. */
    boolean onMessage(int member, Incoming record, boolean eager) {
        int tag = record.getInt(eager ? Eager.TAG : ReadyToSend.TAG);
        int restBytes = eager ? record.getInt(Eager.REST_BYTES) : 0;
        long bytes = eager ? record.dataBytes() + restBytes : record.getLong(ReadyToSend.BYTES);
        long rendezvous = eager ? UnexpectedMessage.EAGER : record.getLong(ReadyToSend.NUMBER);
        record.require(tag >= 0 && bytes >= 0 && (eager || rendezvous > 0), "a negative tag or size");
        record.require(restBytes >= 0 && restBytes <= Setting.MAX_EAGER_BYTES, "a size above the eager limit");
        record.require(
                eager || record.dataBytes() == 0 || record.dataBytes() == ReadyToSend.SHARED_SOURCE_BYTES,
                "a shared source of the wrong size");
        if (context.isRevoked() || context.isClosed()) {
            return true;
        }
        Receive receive = matcher.receiveFor(member, tag);
        if (receive != null && receive.subscriber == null) {
            receive.match(member, tag, bytes, rendezvous, record.buffer(), record.dataOffset(), record.dataBytes());
            return true;
        }
        UnexpectedMessage unexpected;
        try {
            unexpected = withRoomFor(record.dataBytes() + restBytes);
        } catch (OutOfMemoryError nothingHasChanged) {
            return false;
        }
        unexpected.order = ++arrived;
        unexpected.source = member;
        unexpected.tag = tag;
        unexpected.isFromHandler = record.is(eager ? Eager.IS_FROM_HANDLER : ReadyToSend.IS_FROM_HANDLER);
        unexpected.bytes = bytes;
        unexpected.rendezvous = rendezvous;
        unexpected.append(record);
        if (restBytes == 0) {
            route(unexpected, receive);
        } else {
            assembling.put(member, unexpected);
        }
        return true;
    }

    /** Takes the DATA of an eager message that no receive is taking. Nothing can match it until it is whole. */
    void onRest(int member, Incoming record) {
        UnexpectedMessage message = assembling.remove(member);
        if (message == null || context.isRevoked() || context.isClosed()) {
            return;
        }
        if (record.is(Chunk.SOURCE_LOST)) {
            delivered++;
            returnCredit(member, message.bytes);
            return;
        }
        record.require(record.dataBytes() <= message.bytes - message.dataBytes, "data that does not fit");
        message.append(record);
        if (message.dataBytes == message.bytes) {
            route(message, matcher.receiveFor(member, message.tag));
        } else {
            assembling.put(member, message);
        }
    }

    private UnexpectedMessage withRoomFor(int bytes) {
        UnexpectedMessage unexpected = idle.isEmpty() ? new UnexpectedMessage() : idle.removeLast();
        long spareBytes = unexpected.data.byteSize() - bytes;
        // Credit pays for a message's own size, so only a few may wait in the buffers of larger ones.
        if (spareBytes < 0 || (spareBytes > OVERHEAD_BYTES && arrived - delivered >= MAX_IDLE_MESSAGES)) {
            unexpected.data = MemorySegment.ofArray(new byte[bytes]);
        }
        unexpected.dataBytes = 0;
        return unexpected;
    }

    /** Gives a receive a message that is in no queue. */
    void deliver(UnexpectedMessage unexpected, Receive receive) {
        receive.match(
                unexpected.source,
                unexpected.tag,
                unexpected.bytes,
                unexpected.rendezvous,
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
        }
    }

    /** A dead rank's eager messages are whole and can still be received, but its rendezvous can never finish. */
    void dropRendezvousFrom(int member) {
        assembling.remove(member);
        List<UnexpectedMessage> all = matcher.takeAll(Communicator.ANY_SOURCE, Communicator.ANY_TAG);
        all.stream()
                .filter(unexpected -> unexpected.source != member || unexpected.rendezvous == UnexpectedMessage.EAGER)
                .forEach(matcher::add);
    }

    /** Drops what went ahead of call checks that failed. A message behind a newer one goes at a later call. */
    void dropBefore(int tag) {
        UnexpectedMessage oldest;
        // Tags have 31 bits, and wrap around.
        while ((oldest = matcher.unexpectedFor(Communicator.ANY_SOURCE, Communicator.ANY_TAG)) != null
                && (oldest.tag - tag) << 1 < 0) {
            matcher.remove(oldest);
            delivered++;
            if (oldest.rendezvous == UnexpectedMessage.EAGER) {
                returnCredit(oldest.source, oldest.bytes);
            }
        }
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

    /** Why nothing more can pass between this rank and a member, or null. The other end finds the same in time. */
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
