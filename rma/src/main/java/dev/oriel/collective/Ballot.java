package dev.oriel.collective;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.oriel.engine.Channel;
import dev.oriel.engine.Context;
import dev.oriel.engine.Incoming;
import dev.oriel.engine.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/**
 * What members contribute to an agreement, and what they decide: the merger of the contributions.
 *
 * @param allShrink whether every contributor is inside {@code shrink}
 * @param leaver a member that has closed the communicator, or -1
 * @param contextId an unused id
 */
public record Ballot(boolean vote, boolean allShrink, int leaver, long contextId, BitSet dead) {
    private static final int VOTE = 1;
    private static final int ALL_SHRINK = 2;

    static Ballot readFrom(Incoming record, int members) {
        BitSet dead = BitSet.valueOf(record.dataArray());
        record.require(
                dead.length() <= members && record.detail() >= -1 && record.detail() < members, "no such member");
        return new Ballot(
                (record.flags() & VOTE) != 0,
                (record.flags() & ALL_SHRINK) != 0,
                record.detail(),
                record.second(),
                dead);
    }

    void send(Context context, int member, RecordType type, long number) {
        byte[] bits = dead.toByteArray();
        Channel channel = context.channelTo(member);
        int flags = (vote ? VOTE : 0) | (allShrink ? ALL_SHRINK : 0);
        long at = channel.begin(type, context.id(), flags, leaver, number, contextId, bits.length);
        MemorySegment.copy(bits, 0, channel.buffer(), JAVA_BYTE, at, bits.length);
        channel.commit();
        channel.push();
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
