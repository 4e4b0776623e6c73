package dev.oriel.verify;

import dev.oriel.Communicator;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * A rank's windows and buffers. All ranks generate the same random pattern, so a receiver can check any slice of it.
 */
final class Workspace implements AutoCloseable {
    /**
     * Each step's slice starts at another offset below this, so that an earlier step's data is never mistaken for the
     * new.
     */
    private static final int SHIFTS = 4093;

    final Communicator world;
    final int largestBytes;
    final Window data;
    final Window words;
    final Trials.Tally tally = new Trials.Tally();

    private final Arena arena;
    private final MemorySegment pattern;
    private final MemorySegment registeredPattern;
    private final MemorySegment scratch;
    private final MemorySegment registeredScratch;

    @SuppressWarnings("MustBeClosedChecker") // By close().
    Workspace(Communicator world, int largestBytes) {
        this.world = world;
        this.largestBytes = largestBytes;
        byte[] bytes = new byte[largestBytes + SHIFTS];
        new SplittableRandom(1).nextBytes(bytes);
        pattern = MemorySegment.ofArray(bytes);
        scratch = MemorySegment.ofArray(new byte[largestBytes]);
        data = world.allocate(bytes.length);
        words = world.allocate(64, WindowOption.LONG_ATOMICS);
        arena = world.newArena();
        registeredPattern = arena.allocate(bytes.length).copyFrom(pattern);
        registeredScratch = arena.allocate(largestBytes);
    }

    MemorySegment patternSlice(long step, int bytes, boolean registered) {
        return (registered ? registeredPattern : pattern).asSlice(step % SHIFTS, bytes);
    }

    MemorySegment scratch(int bytes, boolean registered) {
        return (registered ? registeredScratch : scratch).asSlice(0, bytes);
    }

    /** Describes how some memory differs from a step's slice of the pattern. Returns null if it does not. */
    @Nullable
    String difference(long step, MemorySegment memory) {
        long at = memory.mismatch(patternSlice(step, (int) memory.byteSize(), false));
        return at < 0 ? null : "byte %d of %d was wrong".formatted(at, memory.byteSize());
    }

    static @Nullable String difference(long expected, long found) {
        return expected == found ? null : "found %d instead of %d".formatted(found, expected);
    }

    @Override
    public void close() {
        try (arena;
                data;
                words) {
            world.barrier();
        }
    }
}
