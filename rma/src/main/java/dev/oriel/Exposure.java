package dev.oriel;

/** An exposure epoch, begun by {@link Window#post}, in which some origins may access this rank's memory. */
public interface Exposure extends AutoCloseable {
    /**
     * Ends the exposure if every origin has closed its epoch and its operations are complete here, without waiting:
     * {@code MPI_Win_test}.
     *
     * @return whether the exposure has ended
     * @throws RankFailedException if an origin that is still awaited has died
     * @throws RankLeftException if such an origin has closed the window
     * @throws RevokedException if the communicator is revoked
     */
    boolean test();

    /**
     * Waits until every origin has closed its epoch and its operations are complete here: {@code MPI_Win_wait}. The
     * exposure ends even if this call throws. Once it has ended, this does nothing.
     *
     * @throws RankFailedException if an origin that is still awaited has died
     * @throws RankLeftException if such an origin has closed the window
     * @throws RevokedException if the communicator is revoked
     */
    @Override
    void close();
}
