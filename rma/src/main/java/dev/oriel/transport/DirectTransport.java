package dev.oriel.transport;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A transport whose card reads and writes registered memory without the target's CPU. */
public interface DirectTransport extends Transport {
    /** As {@link Transport#connect}. A rank may connect to itself, to reach its own memory through the card. */
    @Override
    DirectLink connect(int rank);

    /**
     * Pins writable native memory, which is not empty, for local and remote use. It may take long, and needs no lock:
     * any thread may call it during any other call, {@link #close} included.
     *
     * @return null if the transport is closed
     * @throws UnpinnableMemoryException if the memory can only be served by fragments
     * @throws dev.oriel.OutOfResourcesException naming the limit and how to raise it
     */
    @Nullable
    Region register(MemorySegment memory);

    /** As {@link #register}, for memory that no atomic of a card will touch. Some hosts then move its data faster. */
    @Nullable
    Region registerWithoutAtomics(MemorySegment memory);

    /** A region, not retired, that holds all these bytes. */
    @Nullable
    Region regionOf(MemorySegment memory, long offset, long bytes);

    /** Whether this rank's card has atomics that work. An atomic needs them at both ends. */
    boolean hasAtomics();

    /** Whether writes to registered memory may pass each other even after the card has acknowledged the first. */
    boolean hasRelaxedOrdering();

    /** Needs no lock. */
    CardFacts facts();
}
