package dev.oriel.watch;

import dev.oriel.Datatype;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A buffer that a program passes to a call. The call uses the bytes that the type selects, or all if there is no type.
 */
public record Buffer(MemorySegment segment, @Nullable Datatype type) {
    public static final Buffer NONE = new Buffer(MemorySegment.NULL, null);

    /** A null segment becomes {@link #NONE}. Refusing it is left to the real call. */
    static Buffer of(@Nullable MemorySegment segment, @Nullable Datatype type) {
        return segment == null ? NONE : new Buffer(segment, type);
    }

    public long bytes() {
        return type == null ? segment.byteSize() : type.byteSize();
    }
}
