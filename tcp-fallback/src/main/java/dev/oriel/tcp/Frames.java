package dev.oriel.tcp;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.oriel.transport.Link;
import java.lang.foreign.MemoryLayout;

/**
 * The format of the stream. A frame is a header and a fragment. If the header announces zero-copy data, that follows,
 * and then a trailer that says whether the data is intact.
 */
final class Frames {
    private static final MemoryLayout HEADER =
            MemoryLayout.structLayout(JAVA_INT.withName("fragmentBytes"), JAVA_INT.withName("zeroCopyBytes"));

    static final int HEADER_BYTES = (int) HEADER.byteSize();
    static final long FRAGMENT_SIZE = HEADER.byteOffset(groupElement("fragmentBytes"));
    static final long ZERO_COPY_SIZE = HEADER.byteOffset(groupElement("zeroCopyBytes"));
    static final int TRAILER_BYTES = Long.BYTES;
    static final long INTACT = 1;
    static final long DAMAGED = 0;

    /** The most that a frame takes up, apart from its zero-copy data. */
    static final int MAX_BYTES = HEADER_BYTES + Link.FRAGMENT_BYTES + TRAILER_BYTES;

    private Frames() {}
}
