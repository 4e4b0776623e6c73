package dev.oriel.message;

import dev.oriel.Communicator;
import dev.oriel.engine.Channel;
import dev.oriel.engine.Context;
import dev.oriel.engine.Incoming;
import dev.oriel.engine.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One space of tags in a communicator, with its own matching and credit: the program's, or the collectives'. */
final class Lane {
    /** What a waiting message costs its receiver besides its data. */
    private static final int OVERHEAD_BYTES = 128;

    private static final int CREDIT_STEP_BYTES = 64 * 1024;

    /** Per sender: a thousand messages of 4 KiB, and the credit that has yet to be handed back. */
    private static final int CREDIT_BYTES = 1024 * (4096 + OVERHEAD_BYTES) + CREDIT_STEP_BYTES;

    /** Per sender. A receiver keeps about 250 bytes for each. */
    private static final int MAX_OPEN_OFFERS = 1 << 17;

    private static final int MAX_IDLE_ARRIVALS = 64;

    final Context context;
    final Matcher matcher = new Matcher();
    final Streams streams;
    final int code;
    private final boolean collective;
    private final int[] creditSpent;
    private final int[] creditOwed;
    private final int[] openOffers;
    private final List<Arrival> idle = new ArrayList<>();
    private long arrivals;
    private long delivered;

    Lane(Context context, boolean collective) {
        this.context = context;
        this.collective = collective;
        streams = new Streams(context);
        code = collective ? 1 : 0;
        creditSpent = new int[context.size()];
        creditOwed = new int[context.size()];
        openOffers = new int[context.size()];
    }

    boolean hasCredit(int member, int bytes) {
        if (creditSpent[member] + bytes + OVERHEAD_BYTES > CREDIT_BYTES) {
            // A rank that only sends has not looked at what came back.
            context.engine().poll();
        }
        return creditSpent[member] + bytes + OVERHEAD_BYTES <= CREDIT_BYTES;
    }

    void spendCredit(int member, int bytes) {
        creditSpent[member] += bytes + OVERHEAD_BYTES;
    }

    void onCredit(int member, int bytes) {
        creditSpent[member] -= bytes;
    }

    /** An eager message has been received or dropped. */
    void returnCredit(int member, long bytes) {
        creditOwed[member] += (int) bytes + OVERHEAD_BYTES;
        if (creditOwed[member] >= CREDIT_STEP_BYTES) {
            Channel channel = context.channelTo(member);
            channel.append(RecordType.CREDIT, context.id(), code, creditOwed[member], 0, 0);
            channel.push();
            creditOwed[member] = 0;
        }
    }

    boolean mayOffer(int member) {
        return openOffers[member] < MAX_OPEN_OFFERS;
    }

    void countOffers(int member, int change) {
        openOffers[member] += change;
    }

    /** Takes a MESSAGE or an OFFER. */
    void onMessage(int member, Incoming record, boolean eager) {
        int tag = record.detail();
        long bytes = eager ? record.dataBytes() : record.second();
        long offer = eager ? Arrival.EAGER : record.first();
        record.require(tag >= 0 && bytes >= 0 && (eager || offer > 0), "a negative tag or size");
        if (context.isRevoked() || context.isClosed()) {
            return;
        }
        Receive receive = matcher.receiveFor(member, tag);
        if (receive != null && receive.subscriber == null) {
            receive.match(member, tag, bytes, offer, record.buffer(), record.dataOffset());
            return;
        }
        Arrival arrival = idle.isEmpty() ? new Arrival() : idle.removeLast();
        arrival.order = ++arrivals;
        arrival.source = member;
        arrival.tag = tag;
        arrival.bytes = bytes;
        arrival.offer = offer;
        int keptBytes = record.dataBytes();
        long spareBytes = arrival.data.byteSize() - keptBytes;
        // Credit pays for a message's own size, so only a few may wait in the buffers of larger ones.
        if (spareBytes < 0 || (spareBytes > OVERHEAD_BYTES && arrivals - delivered > MAX_IDLE_ARRIVALS)) {
            arrival.data = MemorySegment.ofArray(new byte[keptBytes]);
        }
        if (eager) {
            MemorySegment.copy(record.buffer(), record.dataOffset(), arrival.data, 0, bytes);
        }
        route(arrival, receive);
    }

    /** Gives a receive a message that is in no queue. */
    void deliver(Arrival arrival, Receive receive) {
        receive.match(arrival.source, arrival.tag, arrival.bytes, arrival.offer, arrival.data, 0);
        delivered++;
        if (idle.size() < MAX_IDLE_ARRIVALS) {
            idle.add(arrival);
        }
    }

    /** Puts messages that were taken but not received back in their places. */
    void restore(Collection<Arrival> taken) {
        if (!taken.isEmpty() && !context.isRevoked() && !context.isClosed()) {
            List<Arrival> all = matcher.takeAll(Communicator.ANY_SOURCE, Communicator.ANY_TAG);
            all.addAll(taken);
            all.sort(Comparator.comparingLong(arrival -> arrival.order));
            all.forEach(arrival -> route(arrival, matcher.receiveFor(arrival.source, arrival.tag)));
            context.engine().wakeSleepers();
        }
    }

    /** A dead rank's eager messages are whole, and stay; its offers can never be filled. */
    void dropOffersFrom(int member) {
        List<Arrival> all = matcher.takeAll(Communicator.ANY_SOURCE, Communicator.ANY_TAG);
        all.stream()
                .filter(arrival -> arrival.source != member || arrival.offer == Arrival.EAGER)
                .forEach(matcher::add);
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

    private void route(Arrival arrival, @Nullable Receive receive) {
        if (receive == null) {
            matcher.add(arrival);
        } else if (receive.subscriber != null) {
            receive.subscriber.add(arrival);
        } else {
            deliver(arrival, receive);
        }
    }
}
