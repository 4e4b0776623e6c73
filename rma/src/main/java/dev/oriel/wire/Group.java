package dev.oriel.wire;

import java.util.stream.IntStream;
import org.agrona.collections.Int2IntHashMap;
import org.jspecify.annotations.Nullable;

/** Some of the job's ranks, in an order that numbers them as members. Immutable. */
public final class Group {
    public static final int ABSENT = -1;

    private final int[] ranks;

    /** Null if every member's number is its rank. */
    private final @Nullable Int2IntHashMap memberByRank;

    public Group(int[] ranks) {
        this.ranks = ranks.clone();
        if (IntStream.range(0, ranks.length).allMatch(member -> ranks[member] == member)) {
            memberByRank = null;
        } else {
            memberByRank = new Int2IntHashMap(ABSENT);
            for (int member = 0; member < ranks.length; member++) {
                memberByRank.put(ranks[member], member);
            }
        }
    }

    public static Group ofFirst(int size) {
        return new Group(IntStream.range(0, size).toArray());
    }

    public int size() {
        return ranks.length;
    }

    public int rankOf(int member) {
        return ranks[member];
    }

    /** The member's number, or {@link #ABSENT}. */
    public int memberOf(int rank) {
        if (memberByRank != null) {
            return memberByRank.get(rank);
        }
        return rank < ranks.length ? rank : ABSENT;
    }
}
