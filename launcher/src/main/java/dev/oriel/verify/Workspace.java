package dev.oriel.verify;

import dev.oriel.Communicator;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** A rank's windows and buffers. All ranks have the same noise, so any piece of it can be sent and checked. */
final class Workspace implements AutoCloseable {
    /** Pieces start at different places up to this, so that stale data never passes for new. */
    private static final int SHIFTS = 4093;

    final Communicator world;
    final int largestBytes;
    final Window data;
    final Window words;
    final Trials.Tally tally = new Trials.Tally();

    private final Arena arena;
    private final MemorySegment noise;
    private final MemorySegment registeredNoise;
    private final MemorySegment scratch;
    private final MemorySegment registeredScratch;

    @SuppressWarnings("MustBeClosedChecker") // By close().
    Workspace(Communicator world, int largestBytes) {
        this.world = world;
        this.largestBytes = largestBytes;
        byte[] bytes = new byte[largestBytes + SHIFTS];
        new SplittableRandom(1).nextBytes(bytes);
        noise = MemorySegment.ofArray(bytes);
        scratch = MemorySegment.ofArray(new byte[largestBytes]);
        data = world.allocate(bytes.length);
        words = world.allocate(64, WindowOption.LONG_ATOMICS);
        arena = world.newArena();
        registeredNoise = arena.allocate(bytes.length).copyFrom(noise);
        registeredScratch = arena.allocate(largestBytes);
    }

    MemorySegment piece(long step, int bytes, boolean registered) {
        return (registered ? registeredNoise : noise).asSlice(step % SHIFTS, bytes);
    }

    MemorySegment scratch(int bytes, boolean registered) {
        return (registered ? registeredScratch : scratch).asSlice(0, bytes);
    }

    /** Describes how some memory differs from the piece of a step, if it does. */
    @Nullable
    String difference(long step, MemorySegment memory) {
        long at = memory.mismatch(piece(step, (int) memory.byteSize(), false));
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
