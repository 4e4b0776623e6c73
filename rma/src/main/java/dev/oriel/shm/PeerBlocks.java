package dev.oriel.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.SharedMemory.Handle;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Maps the {@link SharedBlocks} of other ranks from which this one has lately copied messages. A mapping that outlives
 * its block reads zeros, so it does no harm. The caller holds the engine's lock. Nothing is unmapped
 * while a block is held, so it may copy without that lock.
 */
public final class PeerBlocks {
    private static final int MAX_MAPPINGS = 1024;

    private final Long2ObjectHashMap<SharedMemory> byToken = new Long2ObjectHashMap<>();
    private final ArrayDeque<SharedMemory> byAge = new ArrayDeque<>();
    private int holders;
    private boolean isClosed;

    /** Reads a handle. For a block that is mapped already, this allocates nothing. */
    public Handle readHandle(MemorySegment data, long at) {
        SharedMemory known = byToken.get(Handle.tokenAt(data, at));
        return known != null
                ? known.handle()
                : Handle.readFrom(ByteBuffer.wrap(data.asSlice(at, Handle.BYTES).toArray(JAVA_BYTE)));
    }

    /** Returns null if the block cannot be mapped. Otherwise the caller must {@link #release} it. */
    public @Nullable MemorySegment hold(Handle handle) {
        SharedMemory block = byToken.get(handle.token());
        if (block == null) {
            // Among containers, mapping would wait for the owner, which one message is not worth.
            block = handle.isVisible() ? SharedMemory.tryOpen(handle) : null;
            if (block == null) {
                return null;
            }
            while (byAge.size() >= MAX_MAPPINGS && holders == 0) {
                unmap(byAge.remove());
            }
            byToken.put(handle.token(), block);
            byAge.add(block);
        }
        holders++;
        return block.segment();
    }

    public void release() {
        if (--holders == 0 && isClosed) {
            unmapAll();
        }
    }

    /** Unmaps one block if its owner is gone, which is what frees the pages of a rank that was killed. */
    public void tick() {
        try {
            if (!byAge.isEmpty() && byAge.element().handle().isVisible()) {
                byAge.add(byAge.remove());
            } else if (!byAge.isEmpty() && holders == 0) {
                unmap(byAge.remove());
            }
        } catch (OutOfMemoryError theNextTickWillDo) {
            // At worst one stale mapping stays.
        }
    }

    public void unmapAll() {
        isClosed = true;
        while (!byAge.isEmpty() && holders == 0) {
            unmap(byAge.remove());
        }
    }

    private void unmap(SharedMemory block) {
        byToken.remove(block.handle().token());
        block.close();
    }
}
