package dev.oriel.rdma;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Segments;
import dev.oriel.ffm.verbs.Card;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.collections.Int2ObjectHashMap;

/** A simulated card's registrations. The card touches nothing else. */
final class SimulatedMemory {
    /** All of the address space; a range is checked against its key before it is used. */
    static final MemorySegment HOST = Segments.view(0, Long.MAX_VALUE, Arena.global());

    private record Range(long start, long bytes, Card.Access remote) {
        boolean holds(long address, long length) {
            return address >= start && address + length <= start + bytes;
        }
    }

    private final SimulatedFabric fabric;
    private final Runnable landWrites;
    private final Int2ObjectHashMap<Range> byLocalKey = new Int2ObjectHashMap<>();
    private final Int2ObjectHashMap<Range> byRemoteKey = new Int2ObjectHashMap<>();
    private long pinnedBytes;

    SimulatedMemory(SimulatedFabric fabric, Runnable landWrites) {
        this.fabric = fabric;
        this.landWrites = landWrites;
    }

    int count() {
        return byLocalKey.size();
    }

    Card.Registration register(long address, long bytes, Card.Access remote) {
        fabric.require(bytes > 0, "an empty registration");
        if (bytes > fabric.lockableBytes - pinnedBytes) {
            throw new Errno("ibv_reg_mr", Errno.ENOMEM);
        }
        pinnedBytes += bytes;
        Range range = new Range(address, bytes, remote);
        Keys keys = new Keys(this, fabric.nextNumber(), fabric.nextNumber() | Integer.MIN_VALUE);
        byLocalKey.put(keys.localKey, range);
        byRemoteKey.put(keys.remoteKey, range);
        return keys;
    }

    boolean allowsLocal(int key, long address, long bytes) {
        Range range = byLocalKey.get(key);
        return fabric.require(range != null && range.holds(address, bytes), "a bad local key or range");
    }

    boolean allowsRemote(int key, long address, long bytes, Card.Access needed) {
        Range range = byRemoteKey.get(key);
        return fabric.require(
                range != null && range.holds(address, bytes) && range.remote.compareTo(needed) >= 0,
                "a bad remote key or range");
    }

    private record Keys(SimulatedMemory memory, int localKey, int remoteKey) implements Card.Registration {
        @Override
        public void close() {
            memory.fabric.runLocked(() -> {
                // Deregistering waits for what is on its way to memory.
                memory.landWrites.run();
                memory.byRemoteKey.remove(remoteKey);
                Range range = memory.byLocalKey.remove(localKey);
                if (memory.fabric.require(range != null, "a region deregistered twice")) {
                    memory.pinnedBytes -= range.bytes;
                }
            });
        }
    }
}
