package dev.oriel.group;

import dev.oriel.wire.GroupRecords.LeavingRound;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.util.BitSet;

/**
 * Who has left a context, without a link between every pair.
 *
 * <p>A rank that waits for another watches it, and is told on their own link, behind all that the leaver sent. That all
 * have left is found by a dissemination barrier that runs in the background. A death breaks the barrier, so then each
 * leaver watches everyone.
 */
final class Departures {
    private final Context context;
    private final BitSet left = new BitSet(0);
    private final BitSet watched = new BitSet(0);
    private final BitSet watchers = new BitSet(0);
    private final int rounds;
    private int roundsSent;
    private int roundsHeard;
    private int firstNotGone;
    private boolean watchEveryone;

    Departures(Context context) {
        this.context = context;
        rounds = Integer.SIZE - Integer.numberOfLeadingZeros(context.size() - 1);
    }

    boolean hasLeft(int member) {
        if (!watched.get(member) && member != context.self()) {
            watched.set(member);
            context.newRecord(member, RecordType.NOTIFY_ON_LEAVING).send();
        }
        return left.get(member);
    }

    /** Watches one member at a time, starting with the next, so that ranks do not all connect to the same one. */
    boolean haveAllOthersGone() {
        for (; firstNotGone < context.size() - 1; firstNotGone++) {
            int member = (context.self() + 1 + firstNotGone) % context.size();
            if (!context.isDead(member) && !hasLeft(member)) {
                return false;
            }
        }
        return context.size() > 1;
    }

    void leave() {
        watchers.stream()
                .forEach(member ->
                        context.newRecord(member, RecordType.MEMBER_LEFT).send());
        advance();
    }

    void watchEveryoneOnLeaving() {
        watchEveryone = true;
        advance();
    }

    void onWatch(int member) {
        if (context.isClosed()) {
            context.newRecord(member, RecordType.MEMBER_LEFT).send();
        } else {
            watchers.set(member);
        }
    }

    void onLeft(int member) {
        left.set(member);
        context.handler().onDeparture(member);
        advance();
    }

    void onLeavingRound(Incoming record) {
        int round = record.getInt(LeavingRound.ROUND);
        record.require(round >= 0 && round < rounds, "no such round");
        roundsHeard |= 1 << round;
        advance();
    }

    private void advance() {
        if (!context.isClosed() || context.isReleased()) {
            return;
        }
        int roundsDone = Integer.numberOfTrailingZeros(~roundsHeard);
        for (; roundsSent <= roundsDone && roundsSent < rounds; roundsSent++) {
            int partner = (context.self() + (1 << roundsSent)) % context.size();
            context.newRecord(partner, RecordType.LEAVING_ROUND)
                    .set(LeavingRound.ROUND, roundsSent)
                    .send();
        }
        if (roundsDone == rounds || ((watchEveryone || context.hasDead()) && haveAllOthersGone())) {
            context.release();
        }
    }
}
