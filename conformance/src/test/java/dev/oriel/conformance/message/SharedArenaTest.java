package dev.oriel.conformance.message;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Memory from newArena(), which a rank on the same host reads or writes itself. */
class SharedArenaTest {
    private static final int BYTES = 3 << 20;

    @OnEveryTransport(ranks = 2, fabrics = Fabric.SHM)
    void aSliceArrivesInAnyKindOfDestinationEvenIfItWasSentFirst(Communicator world) {
        try (Arena arena = world.newArena();
                Arena confined = Arena.ofConfined()) {
            MemorySegment source = fill(arena.allocate(BYTES + 1000).asSlice(13, BYTES), world.rank());
            for (MemorySegment destination :
                    List.of(MemorySegment.ofArray(new byte[BYTES]), confined.allocate(BYTES))) {
                Request sent = world.sendAsync(next(world), 0, source);
                world.barrier();
                long before = world.statistics().bytesCopied();
                world.receive(next(world), 0, destination);
                sent.await();
                assertPattern(next(world), destination);
                assertEquals(before, world.statistics().bytesCopied());
            }
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.SHM)
    void anArenaThatClosesBeforeTheReceiveFailsBothEnds(Communicator world) {
        if (world.rank() == 0) {
            Arena arena = world.newArena();
            MemorySegment source = fill(arena.allocate(BYTES), 0);
            // The receiver then has a mapping, in which it would find zeros.
            world.send(1, 0, source);
            Request sent = world.sendAsync(1, 0, source);
            arena.close();
            tell(world, 1);
            assertThrows(IllegalStateException.class, sent::await);
        } else {
            world.receive(0, 0, zeros(BYTES));
            hear(world, 0);
            assertMentions(
                    assertThrows(OrielException.class, () -> world.receive(0, 0, zeros(BYTES))), "lost its buffer");
        }
        world.barrier();
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.SHM)
    void moreSegmentsThanCanBeSharedStillWork(Communicator world) {
        try (Arena arena = world.newArena()) {
            MemorySegment destination = zeros(20_000);
            for (int i = 0; i < 300; i++) {
                world.sendReceive(next(world), fill(arena.allocate(20_000), i), next(world), destination, 0);
                assertPattern(i, destination);
            }
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.SHM)
    void anExposedWindowTakesPutsAndAtomicsWithoutTheRing(Communicator world) {
        try (Arena arena = world.newArena()) {
            Window window = world.expose(arena.allocate(BYTES + 4096).asSlice(4096));
            long before = world.statistics().bytesCopied();
            try (var _ = window.lockAll()) {
                window.put(next(world), 8, pattern(world.rank(), BYTES - 8));
                window.accumulate(next(world), 0, longs(5), JAVA_LONG, Op.SUM);
                assertEquals(5, window.fetchAndOp(next(world), 0, JAVA_LONG, 1, Op.SUM));
            }
            world.barrier();
            assertEquals(before, world.statistics().bytesCopied());
            assertEquals(6, window.local().get(JAVA_LONG, 0));
            assertPattern(next(world), window.local().asSlice(8));
            window.free();
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.SHM)
    void noPutLandsOnceTheOwnerHasClosedItsWindow(Communicator world) {
        try (Arena arena = world.newArena()) {
            MemorySegment memory = arena.allocate(BYTES);
            try (Window window = world.expose(memory)) {
                if (world.rank() == 0) {
                    assertThrows(RuntimeException.class, () -> {
                        try (var _ = window.lockShared(1)) {
                            for (long count = 1; count > 0; count++) {
                                window.put(1, 0, JAVA_LONG, count);
                                window.flush(1);
                            }
                        }
                    });
                }
                while (world.rank() == 1 && window.local().get(JAVA_LONG, 0) == 0) {
                    window.sync();
                }
            }
            memory.set(JAVA_LONG, 0, -1);
            world.barrier();
            assertEquals(-1, memory.get(JAVA_LONG, 0));
        }
    }
}
