package dev.oriel.transport;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Where arriving zero-copy data goes. Without a segment, the data is dropped. */
public final class ZeroCopyDestination {
    private @Nullable MemorySegment segment;
    private long offset;

    /** Directs the zero-copy data to native memory that any thread may write and that has room for all of it. */
    public void set(MemorySegment segment, long offset) {
        this.segment = segment;
        this.offset = offset;
    }

    /** Drops what is left of the zero-copy data. */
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
