package dev.oriel.conformance.window;

import static dev.oriel.Assertion.NO_CHECK;
import static dev.oriel.Assertion.NO_SUCCEED;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.EpochException;
import dev.oriel.Exposure;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Operations;
import java.util.List;
import java.util.function.Supplier;

/** The calls that throw {@link EpochException}, after which the window is as it was. */
class EpochRuleTest {
    @OnEveryTransport(ranks = {1, 3})
    void anOperationNeedsAnOpenEpoch(Communicator world) {
        int target = next(world);
        try (Window window = world.allocate(8)) {
            Operations.assertAllThrow(EpochException.class, window, target);
            window.lockAll().close();
            Operations.assertAllThrow(EpochException.class, window, target);
            window.lockExclusive(target).close();
            Operations.assertAllThrow(EpochException.class, window, target);
            window.exchange(everyone(world)).close();
            Operations.assertAllThrow(EpochException.class, window, target);
            window.fence();
            window.fence(NO_SUCCEED);
            Operations.assertAllThrow(EpochException.class, window, target);
            assertZero(window.local());
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void anOperationNeedsItsTargetInTheEpoch(Communicator world) {
        try (Window window = world.allocate(8)) {
            try (var _ = window.lockShared(world.rank())) {
                Operations.assertAllThrow(EpochException.class, window, next(world));
                assertThrows(EpochException.class, () -> window.flush(next(world)));
                assertThrows(EpochException.class, () -> window.signal(next(world), 0));
            }
            try (var _ = window.exchange(world.rank())) {
                Operations.assertAllThrow(EpochException.class, window, next(world));
            }
            world.barrier();
            assertZero(window.local());
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void noFenceOrStartInsideAnotherEpoch(Communicator world) {
        try (Window window = world.allocate(8)) {
            List<Supplier<Epoch>> epochs = List.of(
                    window::lockAll,
                    () -> window.lockShared(next(world)),
                    () -> window.lockExclusive(world.rank()),
                    window::start,
                    () -> window.exchange(everyone(world)));
            for (Supplier<Epoch> epoch : epochs) {
                try (var _ = epoch.get()) {
                    assertThrows(EpochException.class, window::fence);
                    assertThrows(EpochException.class, window::start);
                    assertThrows(EpochException.class, window::exchange);
                }
                window.post().close();
                window.fence(NO_SUCCEED);
            }
            try (var _ = window.post()) {
                assertThrows(EpochException.class, window::fence);
            }
            assertThrows(IllegalArgumentException.class, () -> window.fence(NO_CHECK));
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void anIdleFenceGivesWayButOneWithOperationsDoesNot(Communicator world) {
        try (Window window = world.allocate(8)) {
            window.fence();
            window.put(next(world), 0, JAVA_LONG, 1);
            assertThrows(EpochException.class, window::start);
            assertNoLock(window);
            window.fence();
            try (var _ = window.exchange(everyone(world))) {
                window.accumulate(next(world), 0, JAVA_LONG, 1, Op.SUM);
            }
            window.fence();
            try (var _ = window.lockAll()) {
                window.accumulate(next(world), 0, JAVA_LONG, 1, Op.SUM);
            }
            window.fence();
            assertLongs(window.local(), 3);
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void noLockInsideStartAndNoSecondPost(Communicator world) {
        try (Window window = world.allocate(8)) {
            try (var _ = window.post(previous(world));
                    var _ = window.start(next(world))) {
                assertNoLock(window);
                assertThrows(EpochException.class, window::post);
                window.put(next(world), 0, JAVA_LONG, 1);
            }
            try (var _ = window.post()) {
                assertThrows(EpochException.class, window::exchange);
                window.start().close();
            }
            assertLongs(window.local(), 1);
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void flushesAndSignalsNeedAPassiveEpoch(Communicator world) {
        try (Window window = world.allocate(8)) {
            assertNotPassive(window);
            window.fence();
            assertNotPassive(window);
            try (var _ = window.exchange(everyone(world))) {
                assertNotPassive(window);
            }
            window.sync();
            assertEquals(0, window.signalCount(0));
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void aSecondCloseDoesNotEndALaterEpoch(Communicator world) {
        try (Window window = world.allocate(16)) {
            Epoch earlier = window.lockExclusive(next(world));
            earlier.close();
            try (var _ = window.lockExclusive(next(world))) {
                earlier.close();
                window.put(next(world), 0, JAVA_LONG, 1);
            }
            world.barrier();
            Exposure exposed = window.post();
            Epoch started = window.start();
            started.close();
            exposed.close();
            try (var _ = window.post(previous(world));
                    var _ = window.start(next(world))) {
                started.close();
                exposed.close();
                window.put(next(world), 8, JAVA_LONG, 2);
            }
            assertLongs(window.local(), 1, 2);
        }
    }

    private static void assertNoLock(Window window) {
        assertThrows(EpochException.class, window::lockAll);
        assertThrows(EpochException.class, () -> window.lockShared(0));
        assertThrows(EpochException.class, () -> window.lockExclusive(0));
    }

    private static void assertNotPassive(Window window) {
        assertThrows(EpochException.class, () -> window.flush(0));
        assertThrows(EpochException.class, () -> window.flushLocal(0));
        assertThrows(EpochException.class, window::flushAll);
        assertThrows(EpochException.class, window::flushLocalAll);
        assertThrows(EpochException.class, () -> window.signal(0, 0));
        assertThrows(EpochException.class, () -> window.putAndSignal(0, 0, longs(1), 0));
    }
}
