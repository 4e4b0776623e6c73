package dev.oriel.message;

import dev.oriel.group.Context;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Raise;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import java.util.BitSet;
import java.util.function.IntFunction;
import org.agrona.collections.Int2IntHashMap;

/**
 * How much of something each sender may leave unmatched at each receiver, such that a receiver's total has a bound.
 * Half of the total is shared out evenly. The other half goes to the senders that run out and ask, for as long as it lasts.
 */
final class Allowance {
    /** What each sender starts with. */
    final int share;

    private final int most;
    private final IntFunction<Outgoing> newRecord;

    // As a sender.
    private final int[] used;
    private final Int2IntHashMap raisesGot = new Int2IntHashMap(0);
    private final BitSet asked = new BitSet(0);
    private final BitSet refused = new BitSet(0);

    // As a receiver.
    private final Int2IntHashMap raisesGiven = new Int2IntHashMap(0);
    private long unassigned;

    /** @param most for one sender */
    Allowance(Context context, boolean collective, boolean ofOffers, int most, long total) {
        this.most = most;
        share = (int) Math.min(most, total / 2 / context.size());
        unassigned = total - (long) share * context.size();
        used = new int[context.size()];
        newRecord = member -> context.newRecord(member, RecordType.RAISE)
                .set(Raise.IS_COLLECTIVE, collective)
                .set(Raise.IS_OF_OFFERS, ofOffers);
    }

    boolean covers(int member, int amount) {
        int needed = used[member] + amount;
        return needed <= share || needed <= share + raisesGot.get(member);
    }

    void use(int member, int change) {
        used[member] += change;
    }

    /** Asks for more unless that is pointless, and tells whether an answer is due. */
    boolean askForMore(int member) {
        if (!asked.get(member) && !refused.get(member) && share + raisesGot.get(member) < most) {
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
            add(raisesGot, member, raise);
            return;
        }
        int present = share + raisesGiven.get(member);
        int raise = (int) Math.min(unassigned, Math.min(present, most - present));
        unassigned -= raise;
        add(raisesGiven, member, raise);
        newRecord
                .apply(member)
                .set(Raise.IS_ANSWER, true)
                .set(Raise.AMOUNT, raise)
                .send();
    }

    private static void add(Int2IntHashMap raises, int member, int raise) {
        if (raise > 0) {
            raises.put(member, raises.get(member) + raise);
        }
    }
}
