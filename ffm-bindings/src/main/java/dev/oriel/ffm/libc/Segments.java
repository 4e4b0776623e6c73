package dev.oriel.ffm.libc;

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

    /**
     * Runs a hook when a scope is closed. A shared arena runs its hooks newest first, so before it frees what it had
     * allocated until now.
     *
     * @throws IllegalStateException if the scope is closed already
     */
    public static void onClose(MemorySegment.Scope scope, Runnable hook) {
        var _ = MemorySegment.NULL.reinterpret(new ScopeOnly(scope), _ -> hook.run());
    }

    /** The JDK takes hooks through an arena, and asks it for nothing but its scope. */
    private record ScopeOnly(MemorySegment.Scope scope) implements Arena {
        @Override
        public MemorySegment allocate(long bytes, long alignment) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {
            throw new UnsupportedOperationException();
        }
    }
}
