package dev.oriel.runtime;

import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.ffm.jdk.ArenaHooks;
import dev.oriel.ffm.linux.HostMemory;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.shm.SharedBlocks;
import dev.oriel.transport.Region;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import org.agrona.BitUtil;

/** A shared arena whose memory the rank's NIC and the other ranks on its host can reach, until the arena closes. */
final class RegisteredArena implements Arena {
    /** Registering is slow and takes whole pages, so small segments share a slab. */
    private static final long SLAB_BYTES = 64 * 1024;

    private final Context context;
    private final Engine engine;
    private final Arena arena = Arena.ofShared();
    private final boolean sharesMemory;
    private MemorySegment slab = MemorySegment.NULL;
    private long usedBytes;

    RegisteredArena(Context context) {
        this.context = context;
        engine = context.engine();
        sharesMemory = IntStream.range(0, engine.topology().size())
                .mapToObj(engine.topology()::routeTo)
                .anyMatch(Route.SHARED_MEMORY::equals);
    }

    @Override
    public synchronized MemorySegment allocate(long bytes, long alignment) {
        if (bytes < 0 || Long.bitCount(alignment) != 1 || alignment < 0) {
            throw new IllegalArgumentException(context.cannot("allocate") + bytes + " bytes aligned to " + alignment
                    + ": a size cannot be negative, and an alignment is a power of two");
        }
        if (engine.registry().nic() == null
                || bytes > SLAB_BYTES / 4
                || alignment > SLAB_BYTES / 4
                || !scope().isAlive()) {
            return allocateRegistered(bytes, alignment);
        }
        if (slab.byteSize() == 0 || usedBytes + alignment + bytes > slab.byteSize()) {
            slab = allocateRegistered(SLAB_BYTES, 1);
            usedBytes = 0;
        }
        long start = BitUtil.align(slab.address() + usedBytes, alignment) - slab.address();
        usedBytes = start + bytes;
        return slab.asSlice(start, bytes);
    }

    @Override
    public MemorySegment.Scope scope() {
        return arena.scope();
    }

    @Override
    public synchronized void close() {
        try {
            arena.close();
        } catch (IllegalStateException perhapsInASystemCall) {
            // A socket keeps an arena open while it moves its bytes. That happens only under the engine's lock.
            engine.runLocked(arena::close);
        }
    }

    private MemorySegment allocateRegistered(long bytes, long alignment) {
        MemorySegment memory;
        try {
            HostMemory.requireAvailable(bytes, bytes);
            MemorySegment shared = sharesMemory ? SharedBlocks.tryAllocate(bytes, alignment, arena) : null;
            // Vector loops and copies run fastest on memory that is aligned to a cache line.
            memory =
                    shared != null ? shared : arena.allocate(bytes, bytes < 1024 ? alignment : Math.max(alignment, 64));
        } catch (ShortageException | OutOfMemoryError e) {
            throw new OutOfResourcesException(context.cannot("allocate " + bytes + " bytes") + e.getMessage(), e);
        }
        Region region = engine.locked(() -> engine.registry().register(memory, false));
        if (region != null) {
            ArenaHooks.onClose(
                    scope(), () -> engine.runLocked(() -> engine.registry().release(region)));
        }
        return memory;
    }
}
