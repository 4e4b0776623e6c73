package dev.oriel.rdma;

import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.WorkRequests;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** Random bytes that peers read: all of them to prove a connection, and then one word to flush their writes. */
final class ProbeRegion {
    /** Several packets of the largest size. A switch with a smaller MTU than the ports' passes a single word. */
    static final int BYTES = 3 * 4096;

    private final MemorySegment memory;
    private final Nic.Registration registration;
    private final long seed = new SplittableRandom().nextLong();

    ProbeRegion(MemoryRegions regions, Arena arena) {
        memory = arena.allocate(BYTES + Long.BYTES, Long.BYTES).copyFrom(contentsOf(seed));
        registration = regions.pinForGood(memory, Nic.Access.READ);
    }

    static MemorySegment contentsOf(long seed) {
        byte[] bytes = new byte[BYTES];
        new SplittableRandom(seed).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    long address() {
        return memory.address();
    }

    int rkey() {
        return registration.rkey();
    }

    long seed() {
        return seed;
    }

    /** Begins a request that reads one word of the peer's probe region, and discards it. */
    void describeDiscardedRead(WorkRequests requests, Endpoint peer) {
        requests.begin();
        requests.transfer(WorkRequests.READ, peer.probeAddress(), peer.probeKey());
        requests.gather(memory.address() + BYTES, Long.BYTES, registration.lkey());
    }
}
