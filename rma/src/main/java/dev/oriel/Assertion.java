package dev.oriel;

/**
 * A promise that lets a synchronising call of {@link Window} skip work, like {@code MPI_MODE_NOCHECK}. A program that
 * breaks its promise has a data race.
 */
public enum Assertion {
    /** To {@link Window#fence}: this rank has issued no operation for the fence to complete. It still synchronises. */
    NO_PRECEDE,
    /** To {@link Window#fence}: no operation follows, so the fence opens no epoch. */
    NO_SUCCEED,
    /**
     * To the locks: no rank holds or will ask for a conflicting lock meanwhile. To {@link Window#start(int[],
     * Assertion...)}: every target has already posted, also with this assertion.
     */
    NO_CHECK
}
