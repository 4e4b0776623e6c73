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
 * @param leaver a member that has closed the communicator, or -1
 * @param contextId an unused id
 */
public record Ballot(boolean vote, boolean allShrink, int leaver, long contextId, BitSet dead) {

    static Ballot readFrom(Incoming record, int members) {
        BitSet dead = BitSet.valueOf(record.dataArray());
        int leaver = record.getInt(Vote.LEAVER);
        record.require(dead.length() <= members && leaver >= -1 && leaver < members, "no such member");
        return new Ballot(
                record.is(Vote.VOTE), record.is(Vote.ALL_SHRINK), leaver, record.getLong(Vote.CONTEXT_ID), dead);
    }

    void send(Context context, int member, boolean isDecision, long agreement) {
        context.newRecord(member, RecordType.BALLOT)
                .set(Vote.AGREEMENT, agreement)
                .set(Vote.IS_DECISION, isDecision)
                .set(Vote.VOTE, vote)
                .set(Vote.ALL_SHRINK, allShrink)
                .set(Vote.LEAVER, leaver)
                .set(Vote.CONTEXT_ID, contextId)
                .send(dead.toByteArray());
    }

    Ballot merge(Ballot other) {
        BitSet both = (BitSet) dead.clone();
        both.or(other.dead);
        return new Ballot(
                vote && other.vote,
                allShrink && other.allShrink,
                Math.max(leaver, other.leaver),
                Math.max(contextId, other.contextId),
                both);
    }
}
