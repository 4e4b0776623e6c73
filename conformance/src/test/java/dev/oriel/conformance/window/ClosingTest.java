package dev.oriel.conformance.window;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.others;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.RankLeftException;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Operations;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Closing windows and communicators, which waits for no other rank's program. */
class ClosingTest {
    @OnEveryTransport(ranks = {1, 3})
    void aClosedWindowRefusesCallsAndItsSegmentsDie(Communicator world) {
        Window window = world.allocate(8);
        MemorySegment local = window.local();
        MemorySegment neighbour = window.segmentOf(next(world)).orElse(local);
        Epoch epoch = window.lockAll();
        window.close();
        window.close();
        epoch.close();
        assertThrows(IllegalStateException.class, () -> local.get(JAVA_LONG, 0));
        assertThrows(IllegalStateException.class, () -> neighbour.get(JAVA_LONG, 0));
        Operations.assertAllThrow(IllegalStateException.class, window, next(world));
        assertThrows(IllegalStateException.class, window::fence);
        assertThrows(IllegalStateException.class, window::lockAll);
        assertThrows(IllegalStateException.class, window::post);
        assertThrows(IllegalStateException.class, () -> window.signalCount(0));
    }

    @OnEveryTransport(ranks = {2, 3})
    void closingCompletesOperationsAndReleasesLocks(Communicator world) {
        try (Window window = world.allocate(50_000)) {
            if (world.rank() == last(world)) {
                window.lockExclusive(0);
                tell(world, 0);
                window.put(0, 0, pattern(1, 50_000));
            } else if (world.rank() == 0) {
                hear(world, last(world));
                try (var _ = window.lockExclusive(0)) {
                    assertPattern(1, window.local());
                }
            }
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3, 5})
    void allocatedMemoryServesAfterItsOwnerHasClosed(Communicator world) {
        try (Window window = world.allocate(8)) {
            window.local().set(JAVA_LONG, 0, 100);
            if (world.rank() == 0) {
                window.close();
            }
            world.barrier();
            if (world.rank() != 0) {
                try (var _ = window.lockExclusive(0)) {
                    long before = window.fetchAndOp(0, 0, JAVA_LONG, 1, Op.SUM);
                    window.flush(0);
                    assertTrue(before >= 100);
                    assertEquals(before + 1, window.get(0, 0, JAVA_LONG));
                }
            }
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void aRankThatHasLeftTheJobServesUntilAllHave(Communicator world) {
        try (Window window = world.allocate(8)) {
            window.local().set(JAVA_LONG, 0, 100);
            if (world.rank() != 0) {
                assertEquals(
                        0,
                        assertThrows(RankLeftException.class, () -> hear(world, 0))
                                .rank());
                try (var _ = window.lockShared(0)) {
                    assertEquals(100, window.get(0, 0, JAVA_LONG));
                }
            }
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3, 5})
    void exposedMemoryIsWithdrawnAtOnce(Communicator world) {
        for (WindowKind kind : List.of(WindowKind.EXPOSED, WindowKind.DYNAMIC)) {
            try (WindowKind.Opened opened = kind.open(world, 8)) {
                Window window = opened.window();
                if (world.rank() == 0) {
                    window.close();
                }
                world.barrier();
                if (world.rank() != 0) {
                    RankLeftException left = assertThrows(RankLeftException.class, () -> {
                        try (var _ = window.lockShared(0)) {
                            window.put(0, opened.base(0), JAVA_LONG, 1);
                        }
                    });
                    assertEquals(0, left.rank());
                    assertMentions(left, "free()");
                }
                world.barrier();
                assertZero(opened.local());
            }
        }
    }

    @OnEveryTransport(ranks = {2, 3, 5})
    void aWaitForARankThatClosedTheWindowThrows(Communicator world) {
        List<Consumer<Window>> waits = List.of(
                Window::fence,
                window -> window.post(0).close(),
                window -> eventually(window.post(0)::test),
                window -> window.start(0).close(),
                window -> window.exchange(0).close(),
                window -> window.awaitSignal(0, 1, 0));
        for (Consumer<Window> wait : waits) {
            Window window = world.allocate(8);
            if (world.rank() != 0) {
                assertEquals(
                        0,
                        assertThrows(RankLeftException.class, () -> wait.accept(window))
                                .rank());
                world.barrier();
                window.close();
            } else {
                window.close();
                world.barrier();
            }
        }
    }

    @OnEveryTransport(ranks = {2, 3, 5})
    void aDepartureTakesEffectAfterEarlierMessagesAndCollectives(Communicator world) {
        try (Communicator members = world.duplicate()) {
            MemorySegment data = longs(members.rank() == 0 ? 8 : 0);
            if (members.rank() == 0) {
                for (int rank : others(members)) {
                    members.send(rank, 1, longs(7));
                }
                members.broadcast(0, data);
            } else {
                members.broadcast(0, data);
                assertLongs(data, 8);
                assertEquals(
                        0,
                        assertThrows(RankLeftException.class, () -> members.probe(0, 2))
                                .rank());
                members.receive(0, 1, data);
                assertLongs(data, 7);
                assertThrows(RankLeftException.class, members::barrier);
            }
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void aLargeSendToARankThatLeftThrows(Communicator world) {
        try (Communicator members = world.duplicate()) {
            if (members.rank() != 0) {
                assertThrows(RankLeftException.class, () -> members.send(0, 0, zeros(1 << 20)));
            }
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void closingACommunicatorCancelsItsReceivesAndRefusesCalls(Communicator world) {
        Communicator members = world.duplicate();
        Request receive = members.receiveAsync(members.rank(), 0, zeros(8));
        members.close();
        members.close();
        assertThrows(CancellationException.class, receive::await);
        assertThrows(IllegalStateException.class, members::barrier);
        assertThrows(IllegalStateException.class, () -> members.send(0, 0, longs(1)));
        assertThrows(IllegalStateException.class, () -> members.allocate(8));
        assertEquals(last(world), members.rankIn(world, last(world)));
    }

    @OnEveryTransport(ranks = {2, 3})
    void cleanUpGoesOnAfterAnError(Communicator world) {
        DynamicWindow window = world.dynamic();
        if (world.rank() == 0) {
            window.lockExclusive(1);
            tell(world, 1);
            assertThrows(IndexOutOfBoundsException.class, () -> {
                try (window) {
                    window.put(1, 8, JAVA_LONG, 1);
                }
            });
            assertThrows(IllegalStateException.class, window::lockAll);
        } else if (world.rank() == 1) {
            hear(world, 0);
            window.lockExclusive(1).close();
        }
        world.barrier();
        window.close();
    }

    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void closingTheWorldEndsWhatWasLeftOpen(Fabric fabric) {
        Queue<MemorySegment> forgotten = new ConcurrentLinkedQueue<>();
        Job.on(fabric, 3).run(world -> {
            Window window = world.duplicate().allocate(8);
            forgotten.add(window.local());
            window.lockAll();
            window.put(next(world), 0, JAVA_LONG, 1);
        });
        assertEquals(
                3, forgotten.stream().filter(local -> !local.scope().isAlive()).count());
    }
}
