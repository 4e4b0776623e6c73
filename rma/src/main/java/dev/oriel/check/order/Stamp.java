package dev.oriel.check.order;

/** A rank's {@link Clock} at one moment. Stamps between two joins share their array. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Stamp(int rank, long tick, long[] known) {
    /** Whether what a rank did at a tick of its own happened before this. */
    public boolean follows(int other, long othersTick) {
        return (other == rank ? tick : known[other]) >= othersTick;
    }

    /** Whether the words that a rank wrote in an era of its own may have been read before this. */
    public boolean hasObserved(int other, long era) {
        return known[known.length / 2 + other] >= era;
    }
}
