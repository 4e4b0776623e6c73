package dev.oriel.conformance.window;

import static dev.oriel.conformance.Checks.assertInterruptible;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SignalTest {
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void aSignalNeverOutrunsItsData(Communicator world) {
        int[] sizes = {8, 0, 3000, 200_000};
        WindowKind.forEach(world, 200_000, opened -> {
            Window window = opened.window();
            try (var _ = window.lockAll()) {
                for (int round = 1; round <= Math.max(4, Scale.down(12)); round++) {
                    MemorySegment source = pattern(round, sizes[round % sizes.length]);
                    window.putAndSignal(next(world), opened.base(next(world)), source, 0);
                    source.fill((byte) 0);
                    window.awaitSignal(0, round, previous(world));
                    assertPattern(round, opened.local().asSlice(0, source.byteSize()));
                    window.signal(previous(world), 255);
                    window.awaitSignal(255, round, next(world));
                }
            }
        });
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void aSignalFollowsEarlierPutsAndAccumulates(Communicator world) {
        int bytes = 80_000;
        Datatype sparse = Datatype.vector(100, 1, 2, Datatype.of(JAVA_LONG));
        try (Window window = world.allocate(bytes + 1608);
                var _ = window.lockAll()) {
            for (int round = 1; round <= Scale.down(20); round++) {
                window.put(next(world), 0, pattern(round, bytes));
                window.accumulate(next(world), bytes, JAVA_LONG, 1, Op.SUM);
                window.put(next(world), bytes + 8, sparse, pattern(round, 800));
                window.signal(next(world), 7);
                window.awaitSignal(7, round);
                assertPattern(round, window.local().asSlice(0, bytes));
                assertEquals(round, window.local().get(JAVA_LONG, bytes));
                assertPattern(round, window.local().asSlice(bytes + 8, 8));
                world.barrier();
            }
        }
    }

    @OnEveryTransport
    void signalsCountPerWindowAndNumberFromAllRoutes(Communicator world) {
        try (Window window = world.allocate(8L * world.size());
                Window other = world.allocate(0)) {
            try (var _ = window.lockShared(0)) {
                for (int i = 0; i < 10; i++) {
                    window.signal(0, 3);
                    window.putAndSignal(0, 8L * world.rank(), MemorySegment.NULL, 3);
                }
            }
            long expected = world.rank() == 0 ? 20L * world.size() : 0;
            window.awaitSignal(3, expected);
            world.barrier();
            assertEquals(expected, window.signalCount(3));
            assertEquals(0, window.signalCount(2) + window.signalCount(4) + other.signalCount(3));
        }
    }

    @OnEveryTransport(
            ranks = {2, 3},
            fabrics = {Fabric.SHM, Fabric.TCP, Fabric.RDMA})
    void aSignalTravelsWhileItsSenderMakesNoFurtherCall(Communicator world) {
        try (Window window = world.allocate(8);
                var _ = window.lockAll()) {
            window.putAndSignal(next(world), 0, longs(4), 0);
            eventually(() -> window.signalCount(0) == 1);
            window.sync();
            assertLongs(window.local(), 4);
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void aWaitEndsAtItsTimeoutOrAnInterrupt(Communicator world) throws InterruptedException {
        try (Window window = world.allocate(0)) {
            assertThrows(OrielTimeoutException.class, () -> window.awaitSignal(0, 1, Duration.ofMillis(5)));
            assertThrows(OrielTimeoutException.class, () -> window.awaitSignal(0, 1, Duration.ZERO));
            assertInterruptible(() -> window.awaitSignal(0, 1));
            world.barrier();
            try (var _ = window.lockAll()) {
                window.signal(next(world), 0);
            }
            window.awaitSignal(0, 1, Duration.ofSeconds(Long.MAX_VALUE));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"4", "2,2", "3,1", "1,3", "2,2:tcp", "1,1,1,1:tcp"})
    void aSignalArrivesWhileTheOthersAlreadyFreeTheWindow(String hosts) {
        Job.onHosts(hosts)
                .run(world -> WindowKind.forEach(world, 8, opened -> {
                    if (world.rank() == 0) {
                        try (var _ = opened.window().lockAll()) {
                            opened.window().putAndSignal(3, opened.base(3), longs(6), 1);
                        }
                    } else if (world.rank() == 3) {
                        opened.window().awaitSignal(1, 1, 0);
                        assertLongs(opened.local(), 6);
                    }
                }));
    }
}
