package dev.oriel.check.race;

import dev.oriel.check.order.Stamp;

/** A tick of one rank at which some accesses are complete. It may still be to come. */
final class Moment {
    static final long NEVER = Long.MAX_VALUE;

    final int rank;
    long tick;

    Moment(int rank, long tick) {
        this.rank = rank;
        this.tick = tick;
    }

    boolean precedes(Stamp stamp) {
        return stamp.follows(rank, tick);
    }
}
