package dev.oriel.memory;

import java.lang.foreign.MemorySegment;

/** What the JDK does not say outright about a segment. */
public final class Buffers {
    private static final Thread STRANGER =
            Thread.ofPlatform().inheritInheritableThreadLocals(false).unstarted(() -> {});

    private static final Class<? extends MemorySegment> NATIVE = MemorySegment.NULL.getClass();

    private Buffers() {}

    public static boolean areNative(MemorySegment first, MemorySegment second) {
        return NATIVE.isInstance(first) && NATIVE.isInstance(second);
    }

    /**
     * Tells the JIT that a segment is native. Otherwise, in a program that also uses heap segments, each access to it
     * is a virtual call between two compiler barriers.
     */
    public static MemorySegment asNative(MemorySegment segment) {
        return NATIVE.cast(segment);
    }

    public static boolean isConfined(MemorySegment segment) {
        return !segment.isAccessibleBy(STRANGER);
    }
}
