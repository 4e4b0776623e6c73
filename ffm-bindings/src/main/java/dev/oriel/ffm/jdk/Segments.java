package dev.oriel.ffm.jdk;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The restricted operations on segments. */
@SuppressWarnings("restricted")
public final class Segments {
    private Segments() {}

    /** Memory that the caller keeps alive, seen through an arena's lifetime. */
    public static MemorySegment view(long address, long bytes, Arena arena) {
        return MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
    }

    /** The same native memory without lifetime checks. The caller keeps it alive. */
    public static MemorySegment unscoped(MemorySegment segment) {
        return MemorySegment.ofAddress(segment.address()).reinterpret(segment.byteSize());
    }
}
