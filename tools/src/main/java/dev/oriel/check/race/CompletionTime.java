package dev.oriel.check.race;

import dev.oriel.check.order.Timestamp;

/** The tick of one rank's clock at which some accesses are complete. It is {@link #NEVER} until that is known. */
final class CompletionTime {
    static final long NEVER = Long.MAX_VALUE;

    final int rank;
    long tick;

    CompletionTime(int rank, long tick) {
        this.rank = rank;
        this.tick = tick;
    }

    boolean precedes(Timestamp stamp) {
        return stamp.follows(rank, tick);
    }
}
