package dev.oriel.collective;

import dev.oriel.group.Context;
import dev.oriel.wire.GroupRecords.Vote;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.util.BitSet;

/**
 * What members contribute to an agreement, and what they decide: the merger of the contributions.
 *
 * @param allShrink whether every contributor is inside {@code shrink}
 * @param contextId an unused id
 * @param left the members that have closed the communicator
 */
public record Ballot(boolean vote, boolean allShrink, long contextId, BitSet dead, BitSet left) {
    /** A member is present, dead or has left: one digit in base 3. Five to a byte fit any job into one record. */
    private static final int[] DIGITS = {1, 3, 9, 27, 81};

    private static final int DEAD = 1;
    private static final int LEFT = 2;

    /** A ballot that only names absent members, and does not change the vote. */
    static Ballot ofAbsent(BitSet dead, BitSet left) {
        return new Ballot(true, true, 0, dead, left);
    }

    static Ballot readFrom(Incoming record, int members) {
        BitSet dead = new BitSet();
        BitSet left = new BitSet();
        byte[] states = record.dataArray();
        for (int member = 0; member < states.length * DIGITS.length; member++) {
            int state = Byte.toUnsignedInt(states[member / DIGITS.length]) / DIGITS[member % DIGITS.length] % 3;
            dead.set(member, state == DEAD);
            left.set(member, state == LEFT);
        }
        record.require(dead.length() <= members && left.length() <= members, "no such member");
        return new Ballot(
                record.is(Vote.VOTE), record.is(Vote.ALL_SHRINK), record.getLong(Vote.CONTEXT_ID), dead, left);
    }

    public boolean isPresent(int member) {
        return !dead.get(member) && !left.get(member);
    }

    void send(Context context, int member, boolean isDecision, long agreement) {
        byte[] states = new byte[Math.ceilDiv(Math.max(dead.length(), left.length()), DIGITS.length)];
        union(dead, left).stream()
                .forEach(absent -> states[absent / DIGITS.length] +=
                        (byte) (DIGITS[absent % DIGITS.length] * (dead.get(absent) ? DEAD : LEFT)));
        context.newRecord(member, RecordType.BALLOT)
                .set(Vote.AGREEMENT, agreement)
                .set(Vote.IS_DECISION, isDecision)
                .set(Vote.VOTE, vote)
                .set(Vote.ALL_SHRINK, allShrink)
                .set(Vote.CONTEXT_ID, contextId)
                .send(states);
    }

    Ballot merge(Ballot other) {
        return new Ballot(
                vote && other.vote,
                allShrink && other.allShrink,
                Math.max(contextId, other.contextId),
                union(dead, other.dead),
                union(left, other.left));
    }

    private static BitSet union(BitSet first, BitSet second) {
        BitSet both = (BitSet) first.clone();
        both.or(second);
        return both;
    }
}
