package dev.oriel.conformance.window;

import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Each of these fails on a NIC that reorders, unless the RDMA path keeps one rule: see {@code scripts/mutants}. */
class NicOrderTest {
    private static final int ROUNDS = Scale.down(300);
    /** Too long to go inline, or in one record with its signal. */
    private static final int BYTES = 4096;

    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void atomicsOfOneOriginApplyInOrder(Communicator world) {
        try (Window window = world.allocate(8, WindowOption.LONG_ATOMICS);
                var _ = window.lockAll()) {
            for (int i = 0; i < ROUNDS; i++) {
                window.accumulate(next(world), 0, JAVA_LONG, 1, Op.SUM);
                window.accumulate(next(world), 0, JAVA_LONG, 2, Op.SUM);
                assertEquals(3L * (i + 1), window.fetchAndOp(next(world), 0, JAVA_LONG, 0, Op.NO_OP));
            }
        }
    }

    /** Rank 1 shares the target's host, and so has no NIC between them. */
    @OnEveryTransport(ranks = 4, fabrics = Fabric.MIXED)
    void aFlushedAtomicIsInMemoryThoughItWasRelayed(Communicator world) {
        try (Window window = world.allocate(8, WindowOption.LONG_ATOMICS);
                var _ = window.lockAll()) {
            for (int i = 1; i <= ROUNDS && world.rank() < 2; i++) {
                if (world.rank() == 1) {
                    window.accumulate(0, 0, JAVA_LONG, 1, Op.SUM);
                    window.flush(0);
                    tell(world, 0);
                    hear(world, 0);
                } else {
                    hear(world, 1);
                    window.sync();
                    assertLongs(window.local(), i);
                    tell(world, 1);
                }
            }
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void aLaterEpochsWriteNeverLandsFirst(Communicator world) {
        int epochs = 4;
        try (Window window = world.allocate(8)) {
            for (int i = 1; i <= ROUNDS; i++) {
                window.fence();
                // The peer's notice may end a fence while this rank's own is still on its way.
                for (int epoch = 0; epoch < epochs; epoch++) {
                    window.put(next(world), 0, JAVA_LONG, (long) i * epochs + epoch);
                    window.fence();
                }
                assertLongs(window.local(), (long) i * epochs + epochs - 1);
            }
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void aFenceCoversAtomics(Communicator world) {
        try (Window window = world.allocate(8, WindowOption.LONG_ATOMICS)) {
            for (int i = 1; i <= ROUNDS; i++) {
                window.fence();
                window.accumulate(next(world), 0, JAVA_LONG, 1, Op.SUM);
                window.fence();
                assertLongs(window.local(), i);
            }
        }
    }

    /** The sum goes as a record, and the get by the NIC. */
    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void aLaterEpochsReadSeesRecords(Communicator world) {
        try (Window window = world.allocate(8)) {
            for (int i = 1; i <= ROUNDS; i++) {
                window.fence();
                window.accumulate(next(world), 0, JAVA_LONG, 1, Op.SUM);
                window.fence();
                assertEquals(i, window.get(next(world), 0, JAVA_LONG));
            }
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void aSignalCoversAtomics(Communicator world) {
        try (Window window = world.allocate(8, WindowOption.LONG_ATOMICS);
                var _ = window.lockAll()) {
            for (int i = 1; i <= ROUNDS; i++) {
                window.accumulate(next(world), 0, JAVA_LONG, 1, Op.SUM);
                window.signal(next(world), 0);
                window.awaitSignal(0, i, next(world));
                assertTrue(window.local().get(JAVA_LONG, 0) >= i, "the signal came first");
            }
        }
    }

    /** The sums go as records, and the puts by the NIC. */
    @OnEveryTransport(ranks = 3, fabrics = Fabric.RDMA)
    void theNextHolderSeesWhatTheLastOneDid(Communicator world) {
        try (Window window = world.allocate(16)) {
            for (int i = 0; i < ROUNDS; i++) {
                try (var _ = window.lockExclusive(0)) {
                    long count = window.get(0, 0, JAVA_LONG);
                    assertEquals(count, window.get(0, 8, JAVA_LONG));
                    window.put(0, 0, JAVA_LONG, count + 1);
                    window.accumulate(0, 8, JAVA_LONG, 1, Op.SUM);
                }
                letTheQueueEmpty(world, i);
            }
            world.barrier();
            long total = world.rank() == 0 ? 3L * ROUNDS : 0;
            assertLongs(window.local(), total, total);
        }
    }

    @OnEveryTransport(ranks = 3, fabrics = Fabric.RDMA)
    void aHolderNeverSeesWhatTheNextOneDoes(Communicator world) {
        try (Window window = world.allocate(8);
                Arena arena = world.newArena()) {
            MemorySegment seen = arena.allocate(JAVA_LONG);
            for (int i = 0; i < ROUNDS; i++) {
                if (world.rank() == 1) {
                    long first;
                    try (var _ = window.lockShared(0)) {
                        first = window.get(0, 0, JAVA_LONG);
                        tell(world, 0);
                        window.get(0, 0, seen);
                    }
                    assertLongs(seen, first);
                } else {
                    if (world.rank() == 0) {
                        hear(world, 1);
                    }
                    try (var _ = window.lockExclusive(0)) {
                        window.put(0, 0, JAVA_LONG, window.get(0, 0, JAVA_LONG) + 1);
                    }
                }
                letTheQueueEmpty(world, i);
            }
        }
    }

    /** A repeated lock on its own host does not go through the queue. */
    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void aClaimWaitsForTheTargetsOwnLock(Communicator world) {
        try (Window window = world.allocate(8)) {
            for (int i = 0; i < ROUNDS / 10; i++) {
                if (world.rank() == 0) {
                    for (int repeats = 0; repeats < 20; repeats++) {
                        window.lockExclusive(0).close();
                    }
                    try (var _ = window.lockExclusive(0)) {
                        window.put(0, 0, JAVA_LONG, 1);
                        tell(world, 1);
                        LockSupport.parkNanos(Scale.up(Duration.ofMillis(5)).toNanos());
                        window.put(0, 0, JAVA_LONG, 0);
                    }
                } else {
                    hear(world, 0);
                    try (var _ = window.lockShared(0)) {
                        assertEquals(0, window.get(0, 0, JAVA_LONG));
                    }
                }
                world.barrier();
            }
        }
    }

    /** A bad key would fail the simulated NIC, or break the link of a real one. */
    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void aKeyOutlivesItsOperations(Communicator world) {
        MemorySegment memory = zeros(8 * BYTES);
        try (DynamicWindow window = world.dynamic();
                Arena arena = world.newArena();
                var _ = window.lockAll()) {
            MemorySegment back = arena.allocate(8 * BYTES);
            for (int i = 0; i < ROUNDS / 3; i++) {
                long offset = world.allReduce(world.rank() == 0 ? window.attach(fill(memory, i)) : 0, Op.SUM);
                if (world.rank() == last(world)) {
                    for (int at = 0; at < back.byteSize(); at += BYTES) {
                        window.get(0, offset + at, back.asSlice(at, BYTES));
                    }
                    tell(world, 0);
                    hear(world, 0);
                    window.flush(0);
                    assertPattern(i, back);
                } else {
                    hear(world, 1);
                    window.detach(offset);
                    tell(world, 1);
                }
            }
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void aSourceMayChangeOnceItsCallAllows(Communicator world) {
        try (Window window = world.allocate(BYTES);
                Arena arena = world.newArena();
                var _ = window.lockAll()) {
            MemorySegment source = arena.allocate(BYTES);
            for (int i = 1; i <= ROUNDS; i++) {
                window.putAndSignal(next(world), 0, fill(source, i), 0);
                source.fill((byte) 0);
                window.awaitSignal(0, i, next(world));
                assertPattern(i, window.local());
                world.barrier();
            }
        }
    }

    /** Under steady contention every request would be queued, and none claimed by a NIC. */
    private static void letTheQueueEmpty(Communicator world, int round) {
        if (round % 2 == 0) {
            world.barrier();
        }
    }
}
