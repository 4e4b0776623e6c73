package dev.oriel.conformance.message;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Checks.assertInterruptible;
import static dev.oriel.conformance.Checks.assertEventuallyThrows;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.others;
import static dev.oriel.conformance.Ranks.tell;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.everyone;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Request;
import dev.oriel.RevokedException;
import dev.oriel.RankFailedException;
import dev.oriel.Window;
import dev.oriel.DynamicWindow;
import dev.oriel.Epoch;
import dev.oriel.Route;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Threads;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.SegmentKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.time.Duration;
import java.util.List;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Memory from newArena(), which a rank on the same host reads or writes itself. */
class SharedArenaTest {
    private static final int BYTES = 3 << 20;

    @OnEveryTransport(ranks = 2, fabrics = Fabric.SHM)
    void aSliceArrivesInAnyKindOfDestinationEvenIfItWasOfferedFirst(Communicator world) {
        try (Arena arena = world.newArena(); Arena confined = Arena.ofConfined()) {
            MemorySegment source = fill(arena.allocate(BYTES + 1000).asSlice(13, BYTES), world.rank());
            for (MemorySegment destination : List.of(MemorySegment.ofArray(new byte[BYTES]), confined.allocate(BYTES))) {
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
            assertMentions(assertThrows(OrielException.class, () -> world.receive(0, 0, zeros(BYTES))), "lost its buffer");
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
