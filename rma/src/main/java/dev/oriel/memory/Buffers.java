package dev.oriel.memory;

import java.lang.foreign.MemorySegment;

/** What the JDK does not say outright about a segment. */
public final class Buffers {
    private static final Thread STRANGER =
            Thread.ofPlatform().inheritInheritableThreadLocals(false).unstarted(() -> {});

    private Buffers() {}

    public static boolean isConfined(MemorySegment segment) {
        return !segment.isAccessibleBy(STRANGER);
    }
}
