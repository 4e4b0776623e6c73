package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.jdk.Segments;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Nic;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.agrona.collections.Int2ObjectHashMap;

/** A simulated NIC's registrations, and the stores that are on their way to them. The NIC touches nothing else. */
final class SimulatedMemory {
    /** All of the address space; a range is checked against its key before it is used. */
    static final MemorySegment HOST = Segments.view(0, Long.MAX_VALUE, Arena.global());

    private record Range(long start, long bytes, Nic.Access remote) {
        boolean holds(long address, long length) {
            return address >= start && address + length <= start + bytes;
        }
    }

    /** Part of a write, or the new value of an atomic. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record LateStore(SimulatedQueuePair origin, boolean isAtomic, long address, byte[] data) {}

    private static final int EINVAL = 22;
    private static final int MEAN_STEPS_TO_LAND = 40;
    private static final int MAX_LATE_STORES = 256;

    private final SimulatedFabric fabric;
    private final NicModel model;
    private final List<LateStore> late = new ArrayList<>();
    private final Int2ObjectHashMap<Range> byLkey = new Int2ObjectHashMap<>();
    private final Int2ObjectHashMap<Range> byRkey = new Int2ObjectHashMap<>();
    private long pinnedBytes;

    SimulatedMemory(SimulatedFabric fabric, NicModel model) {
        this.fabric = fabric;
        this.model = model;
    }

    int count() {
        return byLkey.size();
    }

    Nic.Registration register(long address, long bytes, Nic.Access remote, boolean relaxed) {
        fabric.require(bytes > 0, "an empty registration");
        fabric.require(!relaxed || remote != Nic.Access.ALL || model.refusesStrictRkeys, "a relaxed rkey for atomics");
        if (!relaxed && model.refusesStrictRkeys) {
            throw new Errno("ibv_reg_mr", EINVAL);
        }
        if (!fabric.mayPin(address, bytes)) {
            throw new Errno("ibv_reg_mr", Errno.EFAULT);
        }
        if (bytes > fabric.lockableBytes - pinnedBytes) {
            throw new Errno("ibv_reg_mr", Errno.ENOMEM);
        }
        pinnedBytes += bytes;
        Range range = new Range(address, bytes, remote);
        Keys keys = new Keys(this, fabric.nextNumber(), fabric.nextNumber() | Integer.MIN_VALUE);
        byLkey.put(keys.lkey, range);
        byRkey.put(keys.rkey, range);
        return keys;
    }

    boolean allowsLocal(int key, long address, long bytes) {
        Range range = byLkey.get(key);
        return fabric.require(range != null && range.holds(address, bytes), "a bad lkey or range");
    }

    boolean allowsRemote(int key, long address, long bytes, Nic.Access needed) {
        Range range = byRkey.get(key);
        return fabric.require(
                range != null && range.holds(address, bytes) && range.remote.compareTo(needed) >= 0,
                "a bad rkey or range");
    }

    void storeLate(LateStore store) {
        if (late.size() == MAX_LATE_STORES) {
            land(_ -> fabric.oneIn(2));
        }
        late.add(store);
    }

    /** Now and then lands a few stores. Returns whether any are left. */
    boolean landSome() {
        if (!late.isEmpty() && fabric.oneIn(MEAN_STEPS_TO_LAND)) {
            land(_ -> fabric.oneIn(2));
        }
        return !late.isEmpty();
    }

    /** Lands these stores, in any order. */
    void land(Predicate<LateStore> chosen) {
        if (late.isEmpty()) {
            return;
        }
        List<LateStore> landing = new ArrayList<>();
        late.removeIf(store -> chosen.test(store) && landing.add(store));
        Collections.shuffle(landing, fabric.random);
        for (LateStore store : landing) {
            MemorySegment data = MemorySegment.ofArray(store.data);
            if (store.data.length == Long.BYTES && store.address % Long.BYTES == 0) {
                HOST.set(JAVA_LONG, store.address, data.get(JAVA_LONG_UNALIGNED, 0));
            } else {
                MemorySegment.copy(data, 0, HOST, store.address, store.data.length);
            }
        }
        VarHandle.fullFence();
    }

    private record Keys(SimulatedMemory memory, int lkey, int rkey) implements Nic.Registration {
        @Override
        public void close() {
            memory.fabric.runLocked(() -> {
                // Deregistering waits for what is on its way to memory.
                memory.land(_ -> true);
                memory.byRkey.remove(rkey);
                Range range = memory.byLkey.remove(lkey);
                if (memory.fabric.require(range != null, "a region deregistered twice")) {
                    memory.pinnedBytes -= range.bytes;
                }
            });
        }
    }
}
