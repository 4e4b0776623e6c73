package dev.oriel.transport;

import java.lang.foreign.MemorySegment;

/**
 * A link that also reaches the peer's registered memory. The engine has checked every remote range.
 *
 * <p>Local memory may be any segment that the calling thread can use; a destination is one that every thread can.
 * Registered memory moves without a copy and is busy until the operation completes. Other sources are consumed before
 * the call returns, and other destinations are filled by a poll.
 *
 * <p>A write takes effect before later fragments, reads and atomics on the same link, and an atomic before later
 * reads. Nothing else is ordered.
 */
public interface DirectLink extends Link {
    /** Starts to write, and returns how many of the bytes it took: 0 if the link is full. */
    long tryWrite(MemorySegment source, long offset, long bytes, long address, int key);

    /** Starts to read, and returns how many of the bytes it asked for: 0 if the link is full. */
    long tryRead(MemorySegment destination, long offset, long bytes, long address, int key, BufferOwner owner);

    /** Starts to write blocks, as gather lists or chained requests, and returns how many whole blocks it took. */
    long tryWrite(MemorySegment source, Blocks blocks, int key);

    /** Starts to read blocks, as scatter lists or chained requests, and returns how many whole blocks it asked for. */
    long tryRead(MemorySegment destination, Blocks blocks, int key, BufferOwner owner);

    /** Starts the card's fetch-and-add on an aligned long. The old value lands at the start of {@code result}. */
    boolean tryFetchAdd(long address, int key, long addend, MemorySegment result);

    /** Starts the card's compare-and-swap on an aligned long. The old value lands at the start of {@code result}. */
    boolean tryCompareSwap(long address, int key, long expected, long value, MemorySegment result);

    /**
     * Follows any writes since the last flush with a read, since a write's completion is not visibility. Once {@link
     * #completed} reaches what {@link #posted} is after this call, all earlier operations have taken effect.
     */
    boolean tryFlush();

    /** A position that grows with every operation started. */
    long posted();

    /**
     * The position up to which operations have completed locally. It passes a read, an atomic or a write that keeps
     * its source busy with no further call but polls; other writes may need {@link #tryFlush}.
     */
    long completed();

    /** The position that {@link #completed} must reach before the link is done with all callers' memory. */
    long busyUntil();
}
