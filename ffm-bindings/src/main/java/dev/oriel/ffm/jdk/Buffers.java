package dev.oriel.ffm.jdk;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * What the JDK does not say outright about a segment. {@code BuffersTest} checks both assumptions.
 *
 * <ul>
 *   <li>All native segments are instances of one class. If they were not, {@link #asNative} would throw.
 *   <li>A return from native code delivers the error of an access that has faulted. If it did not, the error would come
 *       later, and could stop the rank instead of failing one operation.
 * </ul>
 */
public final class Buffers {
    private static final Thread STRANGER =
            Thread.ofPlatform().inheritInheritableThreadLocals(false).unstarted(() -> {});

    /** Never closed. Its scope marks the views of mapped files. */
    private static final Arena FILES = Arena.ofAuto();

    private static final long MAX_SHORT_BYTES = 56;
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

    /** Copies between places that do not overlap. A few native words skip the JDK's loop, which serves every kind. */
    public static void copy(MemorySegment source, long from, MemorySegment destination, long to, long bytes) {
        if ((bytes & ~MAX_SHORT_BYTES) != 0 || !areNative(source, destination)) {
            MemorySegment.copy(source, from, destination, to, bytes);
            return;
        }
        MemorySegment in = asNative(source);
        MemorySegment out = asNative(destination);
        // The test with != keeps the JIT from unrolling the loop, which does not pay for so few rounds.
        for (long at = 0; at != bytes; at += Long.BYTES) {
            out.set(JAVA_LONG_UNALIGNED, to + at, in.get(JAVA_LONG_UNALIGNED, from + at));
        }
    }

    /**
     * A mapped file that was cut short faults, and compiled code throws the {@link InternalError} for that some time
     * later. Called after an access, this throws it now, since a return from native code delivers it.
     */
    public static void throwIfFaulted(MemorySegment accessed) {
        if (mapsFile(accessed)) {
            var _ = Runtime.getRuntime().maxMemory();
        }
    }

    /** Copies as the JDK does, but a file that was cut short gives an exception, and gives it now. */
    public static void copyOrThrow(MemorySegment source, long from, MemorySegment destination, long to, long bytes) {
        try {
            MemorySegment.copy(source, from, destination, to, bytes);
            throwIfFaulted(source);
            throwIfFaulted(destination);
        } catch (InternalError fault) {
            throw cutShort(fault);
        }
    }

    public static IllegalStateException cutShort(InternalError fault) {
        return new IllegalStateException("a buffer maps a file that has been cut short", fault);
    }

    /** Whether an access may fault. Use this in place of {@code isMapped()}, which does not know {@link #viewOf}. */
    public static boolean mapsFile(MemorySegment segment) {
        return segment.isMapped() || segment.scope().equals(FILES.scope());
    }

    /** The same native memory for any thread, without lifetime checks. The caller keeps it alive. */
    public static MemorySegment viewOf(MemorySegment segment) {
        return Segments.view(segment.address(), segment.byteSize(), mapsFile(segment) ? FILES : Arena.global());
    }

    /** The source, or a copy of it if writing the result would change it. */
    public static MemorySegment apartFrom(MemorySegment result, MemorySegment source) {
        return source.asOverlappingSlice(result).isEmpty()
                ? source
                : Arena.ofAuto().allocate(source.byteSize(), Long.BYTES).copyFrom(source);
    }

    public static boolean isConfined(MemorySegment segment) {
        return !segment.isAccessibleBy(STRANGER);
    }
}
