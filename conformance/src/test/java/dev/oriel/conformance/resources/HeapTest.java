package dev.oriel.conformance.resources;

import static dev.oriel.conformance.Data.zeros;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Tag;

@Tag(Scale.FULL_SPEED_ONLY)
class HeapTest {
    private static final int COUNT = 8000;
    private static final long LARGE_BYTES = 16 * 1024;

    @OnEveryTransport(ranks = 1, fabrics = Fabric.SHM)
    void smallMessagesThatWaitDoNotKeepTheBuffersOfLargeOnes(Communicator world) {
        MemorySegment large = zeros(LARGE_BYTES);
        long before = usedHeap();
        for (int tag = 1; tag <= COUNT; tag++) {
            world.send(0, 0, large);
            world.probe(0, 0);
            world.receive(0, 0, large);
            world.send(0, tag, MemorySegment.NULL);
            world.probe(0, tag);
        }
        long grown = usedHeap() - before;
        assertTrue(grown < COUNT * LARGE_BYTES / 4, () -> "the heap grew by " + grown);
    }

    @OnEveryTransport(
            ranks = 2,
            fabrics = {Fabric.SHM, Fabric.RDMA})
    void attachingAndDetachingLeavesNothingOnTheArena(Communicator world) {
        int cycles = 100_000;
        try (DynamicWindow window = world.dynamic();
                Arena arena = Arena.ofShared()) {
            MemorySegment memory = arena.allocate(64);
            if (world.rank() == 0) {
                window.detach(window.attach(memory));
                long before = usedHeap();
                for (int i = 0; i < cycles; i++) {
                    window.detach(window.attach(memory));
                }
                long grown = usedHeap() - before;
                assertTrue(grown < 16L * cycles, () -> "the heap grew by " + grown);
            }
            window.free();
        }
    }

    private static long usedHeap() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
