package dev.oriel.transport;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Where an arriving payload goes. Without a segment, it is dropped. */
public final class Landing {
    private @Nullable MemorySegment segment;
    private long offset;

    /** Directs the payload to native memory that any thread may write and that has room for all of it. */
    public void set(MemorySegment segment, long offset) {
        this.segment = segment;
        this.offset = offset;
    }

    /** Drops what is left of the payload. */
    public void clear() {
        segment = null;
    }

    public @Nullable MemorySegment segment() {
        return segment;
    }

    public long offset() {
        return offset;
    }
}
