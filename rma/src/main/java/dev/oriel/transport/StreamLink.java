package dev.oriel.transport;

import java.lang.foreign.MemorySegment;

/** A link that can follow a fragment with a payload of any size, taken straight from the caller's memory. */
public interface StreamLink extends Link {
    /**
     * Like {@link #send}, with a payload behind the fragment. A payload whose memory dies midway is padded and marked
     * as damaged, so that the stream survives.
     *
     * @param source native memory that any thread may read; busy until {@link #payloadsSent} reaches the result
     * @return the number of payloads given to this link so far
     */
    long sendWithPayload(int fragmentBytes, MemorySegment source, long offset, long bytes, BufferOwner owner);

    /** From this size on, a payload is cheaper than a copy into fragments. */
    long minPayloadBytes();

    /** The number of payloads whose memory the link no longer needs. */
    long payloadsSent();

    /**
     * Lets go of all callers' memory, and tells no owner. The first payload that is left is padded and marked as damaged,
     * and all behind it is dropped, with any claim. The link can still send.
     */
    void dropPayloads();
}
