package dev.oriel.shm;

import dev.oriel.ffm.jdk.ArenaHooks;
import dev.oriel.ffm.jdk.Segments;
import dev.oriel.ffm.linux.SharedMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The large segments of {@code newArena()}, which other ranks on this host can map. Any thread may call it. */
public final class SharedBlocks {
    /** A smaller message costs no more to send in a fragment. */
    private static final long MIN_BYTES = 16 << 10;

    /** Each block holds a descriptor, and most descriptors must remain for the program. */
    private static final int MAX_BLOCKS = 256;

    private static final long MAX_ALIGNMENT = 4096;

    /** Sorted by address. */
    private static volatile SharedMemory[] blocks = {};

    private SharedBlocks() {}

    /** Zeroed memory that lasts as long as the arena, or null if private memory will have to do. */
    public static @Nullable MemorySegment tryAllocate(long bytes, long alignment, Arena arena) {
        boolean suits = bytes >= MIN_BYTES && alignment <= MAX_ALIGNMENT && blocks.length < MAX_BLOCKS;
        SharedMemory block = suits ? SharedMemory.tryCreate("arena", bytes) : null;
        if (block == null) {
            return null;
        }
        add(block);
        try {
            ArenaHooks.onClose(arena.scope(), () -> free(block));
        } catch (IllegalStateException arenaIsClosed) {
            free(block);
            throw arenaIsClosed;
        }
        return Segments.view(block.segment().address(), bytes, arena);
    }

    /** The block that holds all these bytes of a segment, if there is one. */
    public static @Nullable SharedMemory holding(MemorySegment memory, long offset, long bytes) {
        SharedMemory[] all = blocks;
        long address = memory.address() + offset;
        int low = 0;
        for (int high = memory.isNative() ? all.length : 0; low < high; ) {
            int middle = (low + high) >>> 1;
            if (addressOf(all[middle]) <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low > 0
                        && address - addressOf(all[low - 1])
                                <= all[low - 1].handle().bytes() - bytes
                ? all[low - 1]
                : null;
    }

    private static synchronized void add(SharedMemory block) {
        blocks = Stream.concat(Arrays.stream(blocks), Stream.of(block))
                .sorted(Comparator.comparingLong(SharedBlocks::addressOf))
                .toArray(SharedMemory[]::new);
    }

    private static void free(SharedMemory block) {
        synchronized (SharedBlocks.class) {
            blocks = Arrays.stream(blocks).filter(other -> !other.equals(block)).toArray(SharedMemory[]::new);
        }
        block.discard();
    }

    private static long addressOf(SharedMemory block) {
        return block.segment().address();
    }
}
