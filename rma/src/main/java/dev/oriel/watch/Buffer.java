package dev.oriel.watch;

import dev.oriel.Datatype;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A program's segment, of which a call uses what the type names, or else all. */
public record Buffer(MemorySegment segment, @Nullable Datatype type) {
    public static final Buffer NONE = new Buffer(MemorySegment.NULL, null);

    /** The call itself refuses a null, or ignores it. */
    static Buffer of(@Nullable MemorySegment segment, @Nullable Datatype type) {
        return segment == null ? NONE : new Buffer(segment, type);
    }

    public long bytes() {
        return type == null ? segment.byteSize() : type.byteSize();
    }
}
