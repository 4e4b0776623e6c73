package dev.oriel.check.order;

/** A rank's {@link VectorClock} at one moment. All timestamps between two joins share one array. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Timestamp(int rank, long tick, long[] known) {
    /** Whether another rank's event, at the given tick of that rank, happened before this moment. */
    public boolean follows(int other, long othersTick) {
        return (other == rank ? tick : known[other]) >= othersTick;
    }

    /**
     * Whether, before this moment, a flag may have been read that another rank wrote at the given version of its clock.
     */
    public boolean hasObserved(int other, long version) {
        return known[known.length / 2 + other] >= version;
    }
}
