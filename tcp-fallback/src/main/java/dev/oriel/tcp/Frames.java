package dev.oriel.tcp;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.oriel.transport.Link;
import java.lang.foreign.MemoryLayout;

/**
 * The format of the stream. A frame is a header and a fragment; if the header announces a payload, that follows, and
 * then a trailer that says whether the payload is intact.
 */
final class Frames {
    private static final MemoryLayout HEADER =
            MemoryLayout.structLayout(JAVA_INT.withName("fragmentBytes"), JAVA_INT.withName("payloadBytes"));

    static final int HEADER_BYTES = (int) HEADER.byteSize();
    static final long FRAGMENT_SIZE = HEADER.byteOffset(groupElement("fragmentBytes"));
    static final long PAYLOAD_SIZE = HEADER.byteOffset(groupElement("payloadBytes"));
    static final int TRAILER_BYTES = Long.BYTES;
    static final long INTACT = 1;
    static final long DAMAGED = 0;

    /** The most that a frame takes up, apart from its payload. */
    static final int MAX_BYTES = HEADER_BYTES + Link.FRAGMENT_BYTES + TRAILER_BYTES;

    private Frames() {}
}
