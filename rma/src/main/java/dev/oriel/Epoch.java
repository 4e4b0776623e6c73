package dev.oriel;

/**
 * A period in which this rank may access some targets of a {@link Window}. It belongs to the rank, so any of its
 * threads may issue operations. Write {@code try (var _ = window.lockAll()) { ... }}.
 */
public interface Epoch extends AutoCloseable {
    /**
     * Completes the epoch's operations and ends it. The epoch ends even if this call throws. A second call does
     * nothing.
     *
     * @throws RankFailedException if a rank that the epoch needs has died
     * @throws RankLeftException if such a rank has closed the window
     * @throws RevokedException if the communicator is revoked
     * @throws IndexOutOfBoundsException if an operation on a {@link DynamicWindow} lay outside the attached memory
     */
    @Override
    void close();
}
