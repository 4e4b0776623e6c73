package dev.oriel.transport;

import java.lang.foreign.MemorySegment;

/** A link that can follow a fragment with zero-copy data of any size, taken straight from the caller's memory. */
public interface StreamLink extends Link {
    /**
     * Like {@link #send}, with zero-copy data behind the fragment. If that memory is freed midway, the data is padded
     * and marked as damaged, so that the stream survives.
     *
     * @param source native memory that any thread may read; busy until the send has completed
     * @return the number of this zero-copy send, counted from 1
     */
    long sendWithZeroCopy(int fragmentBytes, MemorySegment source, long offset, long bytes, BufferOwner owner);

    /** From this size on, zero-copy data is cheaper than a copy into fragments. */
    long minZeroCopyBytes();

    /** The number of zero-copy sends whose memory the link no longer needs. */
    long zeroCopySendsCompleted();

    /**
     * Stops using all callers' memory, and tells no owner. The first unfinished zero-copy send is padded and marked as
     * damaged, and everything behind it is dropped, with any claim. The link can still send.
     */
    void cancelZeroCopySends();
}
