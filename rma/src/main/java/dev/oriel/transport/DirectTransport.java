package dev.oriel.transport;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A transport whose NIC reads and writes registered memory without the target's CPU. */
public interface DirectTransport extends Transport {
    /** As {@link Transport#connect}. A rank may connect to itself, to reach its own memory through the NIC. */
    @Override
    DirectLink connect(int rank);

    /**
     * Pins writable native memory, which is not empty, for local and remote use. It may take long, and needs no lock:
     * any thread may call it during any other call, {@link #close} included.
     *
     * @param forAtomics whether a NIC's atomics may touch it. If not, some hosts move its data faster
     * @return null if the transport is closed
     * @throws UnpinnableMemoryException if the memory can only be served by fragments
     * @throws dev.oriel.OutOfResourcesException naming the limit and how to raise it
     */
    @Nullable
    Region register(MemorySegment memory, boolean forAtomics);

    /** Returns a region that holds all these bytes, or null. It is not idle until {@link Region#release}. */
    @Nullable
    Region hold(MemorySegment memory, long offset, long bytes);

    /** How much this process may pin in all. */
    long lockableBytes();

    /** Whether this rank's NIC has atomics that work. An atomic needs them at both ends. */
    boolean hasAtomics();
}
