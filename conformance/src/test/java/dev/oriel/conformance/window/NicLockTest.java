package dev.oriel.conformance.window;

import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.others;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.Settings;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.rdma.SimulatedFabric;
import dev.oriel.runtime.LocalJob;
import dev.oriel.shm.ShmProvider;
import dev.oriel.tcp.TcpProvider;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Locks that a NIC takes without the target's processor. */
class NicLockTest {
    // A heartbeat would count as a fragment.
    @OnEveryTransport(
            ranks = {2, 3},
            fabrics = Fabric.RDMA,
            settings = "failure-timeout=off")
    void anUncontendedLockSendsTheTargetNothing(Communicator world) {
        try (Window window = world.allocate(8)) {
            world.connect(everyone(world));
            world.barrier();
            if (world.rank() == 0) {
                for (int rank : others(world)) {
                    hear(world, rank);
                }
                List<Supplier<Epoch>> locks =
                        List.of(() -> window.lockExclusive(1), () -> window.lockShared(1), window::lockAll);
                long fragments = world.statistics().fragmentsSent();
                for (int i = 0; i < 30; i++) {
                    try (var _ = locks.get(i % locks.size()).get()) {
                        window.put(1, 0, JAVA_LONG, window.get(1, 0, JAVA_LONG) + 1);
                    }
                }
                assertEquals(fragments, world.statistics().fragmentsSent());
                Arrays.stream(others(world)).forEach(rank -> tell(world, rank));
            } else {
                tell(world, 0);
                hear(world, 0);
            }
            assertLongs(window.local(), world.rank() == 1 ? 30 : 0);
        }
    }

    /** A claim that passed the end of the last one would find the lock taken. */
    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA, settings = "failure-timeout=off")
    void aLockThatThreadsHandOnSendsTheTargetNothing(Communicator world) {
        int rounds = Scale.down(200);
        try (Window window = world.allocate(8)) {
            world.connect(everyone(world));
            if (world.rank() == 0) {
                hear(world, 1);
                long fragments = world.statistics().fragmentsSent();
                Threads.inParallel(Thread.ofPlatform(), 3, _ -> {
                    for (int i = 0; i < rounds; i++) {
                        try (var _ = window.lockExclusive(1)) {
                            window.put(1, 0, JAVA_LONG, window.get(1, 0, JAVA_LONG) + 1);
                        }
                    }
                });
                assertEquals(fragments, world.statistics().fragmentsSent());
                tell(world, 1);
            } else {
                tell(world, 0);
                hear(world, 0);
                assertLongs(window.local(), 3L * rounds);
            }
        }
    }

    /** Were the read to pass the claim, two ranks could each miss the other's claim. */
    @OnEveryTransport(ranks = 3, fabrics = Fabric.RDMA)
    void claimsThatCrossNeverBothSucceed(Communicator world) {
        try (Window window = world.allocate(8)) {
            for (int i = 0; i < Scale.down(400); i++) {
                world.barrier();
                if (world.rank() == 1) {
                    try (var _ = window.lockExclusive(0)) {
                        for (long value : new long[] {1, 1, 1, 0}) {
                            window.put(0, 0, JAVA_LONG, value);
                            window.flush(0);
                        }
                    }
                } else if (world.rank() == 2) {
                    try (var _ = window.lockShared(0)) {
                        for (int looks = 0; looks < 4; looks++) {
                            assertEquals(0, window.get(0, 0, JAVA_LONG), "the lock has two holders");
                        }
                    }
                }
            }
        }
    }

    @Test
    @Timeout(120)
    void anUnlockAndASignalFollowWritesThoughANicHasOnlyRelaxedKeys() {
        SimulatedFabric fabric = new SimulatedFabric(Job.SEED);
        fabric.nicOf(0).refusesStrictRkeys = true;
        onNics(fabric, "1,1", 2, world -> {
            try (Window window = world.allocate(4_096)) {
                for (int i = 1; i <= Scale.down(50); i++) {
                    if (world.rank() == 1) {
                        try (var _ = window.lockExclusive(0)) {
                            window.put(0, 0, pattern(i, 4_096));
                        }
                    }
                    world.barrier();
                    if (world.rank() == 0) {
                        assertPattern(i, window.local());
                    }
                    world.barrier();
                    if (world.rank() == 1) {
                        try (var _ = window.lockShared(0)) {
                            window.putAndSignal(0, 0, pattern(-i, 4_096), 0);
                        }
                    } else {
                        window.awaitSignal(0, i, 1);
                        assertPattern(-i, window.local());
                    }
                    world.barrier();
                }
            }
        });
    }

    @Tag("slow")
    @Timeout(120)
    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 2})
    void originsOnAllRoutesExcludeEachOtherWhicheverNicLacksAtomics(int without) {
        SimulatedFabric fabric = new SimulatedFabric(Job.SEED + without);
        if (without >= 0) {
            fabric.nicOf(without).hasAtomics = false;
        }
        int rounds = Scale.down(60);
        onNics(fabric, "2,1,1,1:tcp", 5, world -> {
            try (Window window = world.allocate(16, WindowOption.LONG_ATOMICS)) {
                for (int i = 0; i < rounds; i++) {
                    try (var _ = window.lockExclusive(0)) {
                        long count = window.get(0, 0, JAVA_LONG) + 1;
                        window.put(0, 0, JAVA_LONG, count);
                        window.accumulate(0, 8, JAVA_LONG, 1, Op.SUM);
                    }
                    try (var _ = window.lockShared(0)) {
                        assertEquals(window.get(0, 0, JAVA_LONG), window.get(0, 8, JAVA_LONG));
                    }
                }
                world.barrier();
                long total = world.rank() == 0 ? 5L * rounds : 0;
                assertLongs(window.local(), total, total);
            }
        });
    }

    @Test
    @Timeout(60)
    void theTargetsCpuSeesTheLastHoldersAtomics() {
        onNics(new SimulatedFabric(Job.SEED), "1,1", 2, world -> {
            try (Window window = world.allocate(16, WindowOption.LONG_ATOMICS)) {
                for (long round = 1; round <= 100; round++) {
                    if (world.rank() == 1) {
                        try (var _ = window.lockExclusive(0)) {
                            window.put(0, 0, JAVA_LONG, round);
                            window.accumulate(0, 8, JAVA_LONG, 1, Op.SUM);
                        }
                        // A barrier would send a fragment, which makes the sum land.
                        window.awaitSignal(0, round, 0);
                        continue;
                    }
                    while (window.local().get(JAVA_LONG, 0) < round) {
                        window.sync();
                    }
                    try (var _ = window.lockExclusive(0)) {
                        assertEquals(round, window.local().get(JAVA_LONG, 8));
                    }
                    try (var _ = window.lockAll(Assertion.NO_CHECK)) {
                        window.signal(1, 0);
                    }
                }
            }
        });
    }

    @Test
    @Timeout(60)
    void memoryThatTheNicCannotPinIsServedByFragments() {
        SimulatedFabric fabric = new SimulatedFabric(Job.SEED);
        onNics(fabric, "1,1", 2, world -> {
            MemorySegment memory = zeros(100_000);
            fabric.refuseToPin(memory);
            try (Window window = world.expose(memory, WindowOption.LONG_ATOMICS)) {
                MemorySegment back = zeros(100_000);
                try (var _ = window.lockExclusive(next(world))) {
                    window.put(next(world), 0, pattern(world.rank(), 100_000));
                    window.flush(next(world));
                    window.get(next(world), 0, back);
                    window.flush(next(world));
                    assertEquals(back.get(JAVA_LONG, 8), window.fetchAndOp(next(world), 8, JAVA_LONG, 0, Op.SUM));
                }
                assertPattern(world.rank(), back);
                window.free();
                assertPattern(previous(world), memory);
            }
        });
    }

    private static void onNics(SimulatedFabric fabric, String hosts, int ranks, Consumer<Communicator> program) {
        Settings settings = Settings.defaults().with("virtual-hosts", hosts);
        LocalJob.run(ranks, settings, List.of(new ShmProvider(), new TcpProvider(), fabric.provider()), program);
        fabric.assertHealthy();
    }
}
