package dev.oriel.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.OutOfResourcesException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The {@link SharedBlocks} of other ranks from which this one has lately read messages. A mapping that outlives its
 * block reads zeros, so it can do no harm. It needs the engine's lock, and a segment from here is good only until that
 * is released.
 */
public final class PeerBlocks {
    private static final int MAX_MAPPINGS = 1024;

    private final Long2ObjectHashMap<SharedMemory> byToken = new Long2ObjectHashMap<>();
    private final ArrayDeque<SharedMemory> byAge = new ArrayDeque<>();

    /** Where a message lies in its sender's block. It travels as these words, and is reused. */
    public static final class Place {
        public static final int BYTES = 6 * Long.BYTES;

        private long pid;
        private long owner;
        private long descriptor;
        private long token;
        private long blockBytes;
        private long offset;

        public static void write(SharedMemory block, long address, MemorySegment out, long at) {
            SharedMemory.Handle handle = block.handle();
            out.set(JAVA_LONG_UNALIGNED, at, handle.pid());
            out.set(JAVA_LONG_UNALIGNED, at += Long.BYTES, handle.owner());
            out.set(JAVA_LONG_UNALIGNED, at += Long.BYTES, handle.descriptor());
            out.set(JAVA_LONG_UNALIGNED, at += Long.BYTES, handle.token());
            out.set(JAVA_LONG_UNALIGNED, at += Long.BYTES, handle.bytes());
            out.set(
                    JAVA_LONG_UNALIGNED,
                    at + Long.BYTES,
                    address - block.segment().address());
        }

        /** Returns whether a message of so many bytes fits there. */
        public boolean read(MemorySegment in, long at, long bytes) {
            pid = in.get(JAVA_LONG_UNALIGNED, at);
            owner = in.get(JAVA_LONG_UNALIGNED, at += Long.BYTES);
            descriptor = in.get(JAVA_LONG_UNALIGNED, at += Long.BYTES);
            token = in.get(JAVA_LONG_UNALIGNED, at += Long.BYTES);
            blockBytes = in.get(JAVA_LONG_UNALIGNED, at += Long.BYTES);
            offset = in.get(JAVA_LONG_UNALIGNED, at + Long.BYTES);
            return offset >= 0 && blockBytes >= bytes && offset <= blockBytes - bytes;
        }

        public long offset() {
            return offset;
        }
    }

    /** Maps another process's block, or returns null. It does not wait for an owner that would have to lend it. */
    public static @Nullable SharedMemory tryOpen(SharedMemory.Handle handle) {
        try {
            return handle.isVisible() ? SharedMemory.open(handle) : null;
        } catch (UnreachableMemoryException | OutOfResourcesException theRingWillDo) {
            return null;
        }
    }

    /** The whole block of a place, or null if it cannot be mapped. */
    public @Nullable MemorySegment map(Place place) {
        SharedMemory block = byToken.get(place.token);
        if (block == null) {
            block = tryOpen(new SharedMemory.Handle(
                    place.pid, place.owner, (int) place.descriptor, place.token, place.blockBytes));
            if (block == null) {
                return null;
            }
            if (byAge.size() == MAX_MAPPINGS) {
                unmap(byAge.remove());
            }
            byToken.put(place.token, block);
            byAge.add(block);
        }
        return block.segment();
    }

    /** Looks at one block, and lets go of it if it is gone. A rank that is killed cannot free its pages itself. */
    public void tick() {
        try {
            if (!byAge.isEmpty() && byAge.element().handle().isVisible()) {
                byAge.add(byAge.remove());
            } else if (!byAge.isEmpty()) {
                unmap(byAge.remove());
            }
        } catch (OutOfMemoryError theNextTickWillDo) {
            // At worst one stale mapping stays.
        }
    }

    public void unmapAll() {
        while (!byAge.isEmpty()) {
            unmap(byAge.remove());
        }
    }

    private void unmap(SharedMemory block) {
        byToken.remove(block.handle().token());
        block.close();
    }
}
