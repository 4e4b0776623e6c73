package dev.oriel.conformance.window;

import static dev.oriel.Assertion.NO_CHECK;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.tell;
import static dev.oriel.conformance.Threads.dawdle;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;

/** Passive epochs: locks and flushes. */
class LockTest {
    private final AtomicBoolean done = new AtomicBoolean();

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void anExclusiveLockGuardsAReadModifyWrite(Communicator world) {
        int rounds = Scale.down(30);
        WindowKind.forEach(world, 8, opened -> {
            Window window = opened.window();
            for (int i = 0; i < rounds; i++) {
                try (var _ = window.lockExclusive(0)) {
                    window.put(0, opened.base(0), JAVA_LONG, window.get(0, opened.base(0), JAVA_LONG) + 1);
                }
            }
            world.barrier();
            assertLongs(opened.local(), world.rank() == 0 ? (long) rounds * world.size() : 0);
        });
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3, 5})
    void readersNeverSeeHalfOfAWrite(Communicator world) {
        int bytes = 30_000;
        try (Window window = world.allocate(8 + bytes)) {
            fill(window.local().asSlice(8), 0);
            world.barrier();
            MemorySegment seen = zeros(8 + bytes);
            for (int round = 0; round < Scale.down(24); round++) {
                if ((round + world.rank()) % 3 == 0) {
                    try (var _ = window.lockExclusive(1)) {
                        window.put(1, 8, pattern(round, bytes));
                        window.put(1, 0, JAVA_LONG, round);
                    }
                } else {
                    try (var _ = round % 2 == 0 ? window.lockShared(1) : window.lockAll()) {
                        window.get(1, 0, seen);
                    }
                    assertPattern(seen.get(JAVA_LONG, 0), seen.asSlice(8));
                }
            }
        }
    }

    @OnEveryTransport(ranks = {2, 5})
    void sharedLocksAndLocksOnDifferentTargetsAreHeldTogether(Communicator world) {
        try (Window window = world.allocate(8)) {
            try (var _ = window.lockShared(0);
                    var _ = window.lockShared(1)) {
                world.barrier();
                window.accumulate(0, 0, JAVA_LONG, 1, Op.SUM);
            }
            world.barrier();
            try (var _ = window.lockExclusive(next(world))) {
                world.barrier();
                assertEquals(next(world) == 0 ? world.size() : 0, window.get(next(world), 0, JAVA_LONG));
            }
        }
    }

    @OnEveryTransport(ranks = {3, 5})
    void readersDoNotStarveAWriterNorWritersAReader(Communicator world) {
        try (Window window = world.allocate(8)) {
            for (boolean oneWriter : new boolean[] {true, false}) {
                long flag = oneWriter ? 1 : 2;
                boolean alone = world.rank() == last(world);
                world.barrier();
                for (boolean flagged = false; !flagged; ) {
                    try (var _ = alone == oneWriter ? window.lockExclusive(0) : window.lockShared(0)) {
                        flagged = window.fetchAndOp(0, 0, JAVA_LONG, flag, alone ? Op.REPLACE : Op.NO_OP) == flag;
                        // Holding on makes the others' turns overlap, so the lock is never free.
                        LockSupport.parkNanos(200_000);
                    }
                }
            }
            world.barrier();
            assertLongs(window.local(), world.rank() == 0 ? 2 : 0);
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void aLockOnOneselfGuardsPlainStores(Communicator world) throws InterruptedException {
        try (Window window = world.allocate(8)) {
            if (world.rank() == 0) {
                try (var _ = window.lockExclusive(0)) {
                    world.barrier();
                    dawdle();
                    window.local().set(JAVA_LONG, 0, 3);
                }
            } else {
                world.barrier();
                try (var _ = window.lockAll()) {
                    assertEquals(3, window.get(0, 0, JAVA_LONG));
                }
            }
        }
    }

    @OnEveryTransport
    void locksWithNoCheckStillCompleteTheirOperations(Communicator world) {
        try (Window window = world.allocate(8)) {
            try (var _ = window.lockAll(NO_CHECK)) {
                window.accumulate(world.rank(), 0, JAVA_LONG, 1, Op.SUM);
                window.flushAll();
                assertLongs(window.local(), 1);
            }
            world.barrier();
            try (var _ = window.lockExclusive(next(world), NO_CHECK)) {
                window.accumulate(next(world), 0, JAVA_LONG, 10, Op.SUM);
            }
            world.barrier();
            try (var _ = window.lockExclusive(world.rank())) {
                assertLongs(window.local(), 11);
            }
        }
    }

    /** The news of the flush goes round by a third rank, so it cannot ride behind the data. */
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {3, 5})
    void aFlushMakesDataVisibleAtTheTarget(Communicator world) {
        int target = last(world) - 1;
        int relay = last(world);
        WindowKind.forEach(world, 20_000, opened -> {
            try (var _ = opened.window().lockAll()) {
                for (int round = 0; round < Scale.down(20); round++) {
                    int bytes = round % 2 == 0 ? 8 : 20_000;
                    if (world.rank() == 0) {
                        opened.window().put(target, opened.base(target), pattern(round, bytes));
                        opened.window().flush(target);
                        tell(world, relay);
                    } else if (world.rank() == relay) {
                        hear(world, 0);
                        tell(world, target);
                    } else if (world.rank() == target) {
                        hear(world, relay);
                        opened.window().sync();
                        assertPattern(round, opened.local().asSlice(0, bytes));
                    }
                    world.barrier();
                }
            }
        });
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {1, 2, 3})
    void aLocalFlushFreesSourcesAndDeliversResults(Communicator world) {
        int bytes = 300_000;
        try (Arena arena = world.newArena();
                Window window = world.allocate(2L * bytes);
                var _ = window.lockAll()) {
            MemorySegment buffer = arena.allocate(bytes);
            window.put(next(world), 0, fill(buffer, 1));
            window.flushLocal(next(world));
            window.put(next(world), bytes, fill(buffer, 2));
            window.flushLocalAll();
            buffer.fill((byte) 0);
            window.flushAll();
            window.get(next(world), 0, buffer);
            window.flushLocal(next(world));
            assertPattern(1, buffer);
            window.get(next(world), bytes, buffer);
            window.flushLocalAll();
            assertPattern(2, buffer);
        }
    }

    @OnEveryTransport(
            ranks = {2, 3},
            fabrics = {Fabric.SHM, Fabric.TCP, Fabric.RDMA})
    void aTargetThatComputesStillServes(Communicator world) {
        try (WindowKind.Opened opened = WindowKind.EXPOSED.open(world, 16)) {
            if (world.rank() == 0) {
                try (var _ = opened.window().lockExclusive(1)) {
                    opened.window().put(1, 0, JAVA_LONG, 1);
                    opened.window().accumulate(1, 8, JAVA_LONG, 2, Op.SUM);
                } finally {
                    done.set(true);
                }
            } else if (world.rank() == 1) {
                while (!done.get() && !Thread.currentThread().isInterrupted()) {
                    Thread.onSpinWait();
                }
                try (var _ = opened.window().lockShared(1)) {
                    assertLongs(opened.local(), 1, 2);
                }
            }
            opened.window().free();
        }
    }

    @OnEveryTransport(ranks = {3})
    void threadsWhoseSharedLocksOverlapDoNotStarveAnotherRank(Communicator world) throws InterruptedException {
        try (Window window = world.allocate(8)) {
            if (world.rank() == last(world)) {
                Threads.inParallel(Thread.ofPlatform(), 4, number -> {
                    for (boolean written = false; !written; ) {
                        try (var _ = window.lockShared(0)) {
                            written = window.get(0, 0, JAVA_LONG) == 1;
                            if (!done.getAndSet(true)) {
                                tell(world, 1);
                            }
                            Thread.sleep(2 + number);
                        }
                    }
                });
            } else if (world.rank() == 1) {
                hear(world, last(world));
                Threads.dawdle();
                try (var _ = window.lockExclusive(0)) {
                    window.put(0, 0, JAVA_LONG, 1);
                }
            }
            world.barrier();
            assertLongs(window.local(), world.rank() == 0 ? 1 : 0);
        }
    }
}
