package dev.oriel.tcp;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Byte buffers over callers' memory. The last few are kept, so that a loop of transfers allocates nothing. */
final class Views {
    private static final int REMEMBERED = 8;

    /** A byte buffer holds less than 2 GiB. */
    private static final long VIEW_BYTES = 1L << 30;

    /**
     * The most that one system call moves, since the engine's lock is held meanwhile. It is just under a whole number
     * of TCP's largest packets. A much longer write is slower too where the kernel paces it, as BBR does.
     */
    static final int CALL_BYTES = 260_000;

    private record View(MemorySegment segment, long start, ByteBuffer buffer) {}

    private final @Nullable View[] views = new View[REMEMBERED];
    private int next;
    private boolean used;

    /** A buffer whose remaining bytes are the first of these, and at least one. It is valid until the next call. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // Equal segments may differ in size.
    ByteBuffer of(MemorySegment segment, long offset, long bytes) {
        long start = offset & -VIEW_BYTES;
        ByteBuffer buffer = null;
        for (int i = 0; i < REMEMBERED && buffer == null; i++) {
            View view = views[i];
            buffer = view != null && view.segment == segment && view.start == start ? view.buffer : null;
        }
        if (buffer == null) {
            buffer = segment.asSlice(start, Math.min(VIEW_BYTES, segment.byteSize() - start))
                    .asByteBuffer();
            views[next] = new View(segment, start, buffer);
            next = (next + 1) % REMEMBERED;
        }
        used = true;
        return buffer.limit((int) Math.min(buffer.capacity(), offset - start + Math.min(bytes, CALL_BYTES)))
                .position((int) (offset - start));
    }

    /** Forgets the views after a tick without use, since a view keeps an automatic arena's memory alive. */
    void tick() {
        if (!used) {
            Arrays.fill(views, null);
        }
        used = false;
    }
}
