package dev.oriel.message;

import dev.oriel.group.Context;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Raise;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import java.util.BitSet;
import java.util.function.IntFunction;
import org.agrona.collections.Int2IntCounterMap;

/**
 * Limits what each sender may have unmatched at a receiver, in bytes or in rendezvous, so that the receiver's total has
 * a bound. Half of the total is shared out evenly. The rest goes to senders that ask, for as long as it lasts.
 */
final class Credits {
    /** What each sender starts with. */
    final int share;

    private final int most;
    private final IntFunction<Outgoing> newRecord;

    // As a sender.
    private final int[] used;
    private final Int2IntCounterMap raisesReceived = new Int2IntCounterMap(0);
    private final BitSet asked = new BitSet(0);
    private final BitSet refused = new BitSet(0);

    // As a receiver.
    private final Int2IntCounterMap raisesGiven = new Int2IntCounterMap(0);
    private long unassigned;

    /** {@code most} limits one sender, and {@code total} all of them together. */
    Credits(Context context, boolean collective, boolean countsRendezvous, int most, long total) {
        this.most = most;
        share = (int) Math.min(most, total / 2 / context.size());
        unassigned = total - (long) share * context.size();
        used = new int[context.size()];
        newRecord = member -> context.newRecord(member, RecordType.RAISE)
                .set(Raise.IS_COLLECTIVE, collective)
                .set(Raise.COUNTS_RENDEZVOUS, countsRendezvous);
    }

    boolean covers(int member, int amount) {
        int needed = used[member] + amount;
        return needed <= share || needed <= share + raisesReceived.get(member);
    }

    void use(int member, int change) {
        used[member] += change;
    }

    /** Asks for more unless that is pointless, and tells whether an answer is due. */
    boolean askForMore(int member) {
        if (!asked.get(member) && !refused.get(member) && share + raisesReceived.get(member) < most) {
            asked.set(member);
            newRecord.apply(member).send();
        }
        return asked.get(member);
    }

    void onRaise(int member, Incoming record) {
        if (record.is(Raise.IS_ANSWER)) {
            int raise = record.getInt(Raise.AMOUNT);
            record.require(asked.get(member) && raise >= 0, "a raise that no one asked for");
            asked.clear(member);
            refused.set(member, raise == 0);
            raisesReceived.addAndGet(member, raise);
            return;
        }
        int present = share + raisesGiven.get(member);
        int raise = (int) Math.min(unassigned, Math.min(present, most - present));
        unassigned -= raise;
        raisesGiven.addAndGet(member, raise);
        newRecord
                .apply(member)
                .set(Raise.IS_ANSWER, true)
                .set(Raise.AMOUNT, raise)
                .send();
    }
}
