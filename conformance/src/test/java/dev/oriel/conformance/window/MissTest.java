package dev.oriel.conformance.window;

import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.WindowOption;
import dev.oriel.conformance.OnEveryTransport;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Operations that miss the memory attached to a dynamic window. */
class MissTest {
    private static final long NOWHERE = 1L << 39;

    @OnEveryTransport(ranks = {1, 2})
    void eachFlushReportsTheMissesSinceTheLast(Communicator world) {
        int target = next(world);
        try (DynamicWindow window = world.dynamic()) {
            long attached = window.attach(zeros(8));
            world.barrier();
            try (var _ = window.lockAll()) {
                for (int round = 0; round < 3; round++) {
                    window.put(target, NOWHERE, longs(1));
                    // Its answer confirms the put, so the flush has nothing to ask.
                    window.fetchAndOp(target, attached, JAVA_LONG, 1, Op.SUM);
                    assertThrows(IndexOutOfBoundsException.class, () -> window.flush(target));
                }
            }
            window.free();
        }
    }

    @OnEveryTransport(ranks = 2)
    void anExchangeThatMissesStillWaitsForItsOrigins(Communicator world) throws InterruptedException {
        MemorySegment halo = zeros(8);
        try (DynamicWindow window = world.dynamic()) {
            long attached = window.attach(halo);
            world.barrier();
            if (world.rank() == 0) {
                assertThrows(IndexOutOfBoundsException.class, () -> {
                    try (var _ = window.exchange(1)) {
                        window.put(1, NOWHERE, longs(1));
                    }
                });
                assertEquals(7, halo.get(JAVA_LONG, 0));
            } else {
                try (var _ = window.exchange(0)) {
                    Thread.sleep(100);
                    window.put(0, attached, longs(7));
                }
            }
            window.free();
        }
    }

    @OnEveryTransport(ranks = {1, 2})
    void aRequestThatThrowsItsOwnMissHidesNoOther(Communicator world) {
        int target = next(world);
        try (DynamicWindow window = world.dynamic()) {
            long attached = window.attach(zeros(8));
            world.barrier();
            try (var _ = window.lockAll()) {
                Request get = window.getAsync(target, NOWHERE, zeros(8));
                window.put(target, NOWHERE + 8, longs(1));
                window.fetchAndOp(target, attached, JAVA_LONG, 1, Op.SUM);
                assertThrows(IndexOutOfBoundsException.class, get::await);
                assertThrows(IndexOutOfBoundsException.class, () -> window.flush(target));
            }
            window.free();
        }
    }

    @OnEveryTransport(ranks = {1, 2})
    void anOperationThatRunsOffItsSegmentChangesNeitherThatNorTheNext(Communicator world) {
        runOff(world);
        runOff(world, WindowOption.LONG_ATOMICS);
    }

    private static void runOff(Communicator world, WindowOption... options) {
        int target = next(world);
        MemorySegment first = zeros(100_000);
        MemorySegment second = zeros(200_000);
        MemorySegment tooLong = pattern(1, 300_000);
        Datatype straddling =
                Datatype.indexedInBytes(new long[] {1, 1}, new long[] {0, first.byteSize()}, Datatype.of(JAVA_LONG));
        try (DynamicWindow window = world.dynamic(options)) {
            long start = window.attach(first);
            window.attach(second);
            world.barrier();
            List<Runnable> misses = List.of(
                    () -> window.put(target, start, tooLong),
                    () -> window.put(target, start, MemorySegment.ofArray(tooLong.toArray(JAVA_LONG))),
                    () -> window.put(target, start, straddling, longs(1, 1)),
                    () -> window.accumulate(target, start, tooLong, JAVA_LONG, Op.SUM),
                    () -> window.accumulate(target, start, straddling, longs(1, 1), Op.SUM));
            for (Runnable miss : misses) {
                assertThrows(IndexOutOfBoundsException.class, () -> {
                    try (var _ = window.lockShared(target)) {
                        miss.run();
                    }
                });
            }
            window.free();
        }
        assertZero(first);
        assertZero(second);
    }

    @OnEveryTransport(ranks = {1, 2})
    void awaitAnyNamesTheRequestThatMissed(Communicator world) {
        try (DynamicWindow window = world.dynamic()) {
            Request never = world.receiveAsync(world.rank(), 0, zeros(8));
            try (var _ = window.lockAll()) {
                Request get = window.getAsync(next(world), NOWHERE, zeros(8));
                assertEquals(1, Request.awaitAny(never, get));
                assertThrows(IndexOutOfBoundsException.class, get::await);
            }
            assertTrue(never.cancel());
            window.free();
        }
    }
}
