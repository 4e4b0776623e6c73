package dev.oriel.collective;

import dev.oriel.OutOfResourcesException;
import dev.oriel.group.Context;
import dev.oriel.message.CollectiveMessages;
import dev.oriel.transport.DirectTransport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** Working memory that grows to what a collective needs. Algorithms cut large data into pieces that fit. */
final class Scratch {
    static final int PIECE_BYTES = 2 << 20;

    /** Under a lower limit on locked memory, the program's windows need all of it. */
    private static final long MIN_LOCKABLE_BYTES = 1 << 30;

    private final Context context;
    private final Supplier<Arena> newArena;
    private MemorySegment memory = MemorySegment.NULL;
    private @Nullable Arena reachable;

    /** Large memory comes from {@code newArena}, so that the NIC and this host's ranks reach it without a copy. */
    Scratch(Context context, Supplier<Arena> newArena) {
        this.context = context;
        this.newArena = newArena;
    }

    /** The contents are lost if the memory has to grow, and the lock may then be released. */
    MemorySegment atLeast(long bytes) {
        if (memory.byteSize() < bytes) {
            long size = bytes < PIECE_BYTES ? BitUtil.findNextPositivePowerOfTwo(bytes) : bytes;
            free();
            MemorySegment shared = size > CollectiveMessages.PART_BYTES ? tryAllocateReachable(size) : null;
            memory = shared != null ? shared : Arena.ofAuto().allocate(size, 64);
        }
        return memory;
    }

    /** May release the lock. */
    void free() {
        Arena old = reachable;
        reachable = null;
        memory = MemorySegment.NULL;
        if (old != null) {
            context.engine().unlocked(old::close);
        }
    }

    private @Nullable MemorySegment tryAllocateReachable(long bytes) {
        DirectTransport nic = context.engine().registry().nic();
        if (nic != null && nic.lockableBytes() < MIN_LOCKABLE_BYTES) {
            return null;
        }
        // This throws once the communicator is closed, when no one would free the arena.
        Arena arena = newArena.get();
        reachable = arena;
        try {
            return context.engine().callUnlocked(() -> arena.allocate(bytes, 64));
        } catch (OutOfResourcesException copiesWillDo) {
            free();
            return null;
        }
    }
}
