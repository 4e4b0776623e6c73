package dev.oriel.conformance.window;

import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** The asynchronous forms of a window's operations. */
class RequestTest {
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void everyFormFreesItsSourceOrDeliversItsResultOnCompletion(Communicator world) {
        int target = next(world);
        Datatype spaced = Datatype.vector(2, 1, 2, Datatype.of(JAVA_LONG));
        Datatype dense = Datatype.of(JAVA_LONG).repeat(2);
        try (Window window = world.allocate(24);
                var _ = window.lockAll()) {
            assertEquals(0, window.get(target, 0, JAVA_LONG));
            List<Function<MemorySegment, Request>> writes = List.of(
                    source -> window.putAsync(target, 0, source),
                    source -> window.putAsync(target, 0, spaced, source.asSlice(0, 16)),
                    source -> window.putAsync(target, 0, dense, source, spaced),
                    source -> window.accumulateAsync(target, 0, source, JAVA_LONG, Op.SUM),
                    source -> window.accumulateAsync(target, 0, spaced, source.asSlice(0, 16), Op.SUM),
                    source -> window.accumulateAsync(target, 0, dense, source, spaced, Op.SUM));
            long[][] after = {{1, 2, 3}, {1, 2, 2}, {1, 3, 2}, {2, 5, 5}, {3, 5, 7}, {4, 8, 7}};
            for (int i = 0; i < after.length; i++) {
                MemorySegment source = longs(1, 2, 3);
                writes.get(i).apply(source).await();
                source.fill((byte) -1);
                window.flush(target);
                assertFetches(result -> window.getAsync(target, 0, result), after[i]);
            }
            assertFetches(result -> window.getAsync(target, 0, spaced, result), 4, 7);
            assertFetches(result -> window.getAsync(target, 0, dense, result, spaced), 4, 0, 8);
            assertFetches(result -> window.getAccumulateAsync(target, 0, longs(1, 1), result, JAVA_LONG, Op.SUM), 4, 8);
            assertFetches(result -> window.getAccumulateAsync(target, 0, spaced, longs(1, 1), result, Op.SUM), 5, 7);
            assertFetches(
                    result -> window.getAccumulateAsync(target, 0, dense, longs(1, 1), dense, result, spaced, Op.SUM),
                    6,
                    0,
                    9);
        }
    }

    private static void assertFetches(Function<MemorySegment, Request> fetch, long... expected) {
        MemorySegment result = zeros(8L * expected.length);
        fetch.apply(result).await();
        assertLongs(result, expected);
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aLargeSourceIsFreeOnceItsRequestCompletes(Communicator world) {
        int bytes = Scale.down(4_000_000);
        try (Arena arena = world.newArena();
                Window window = world.allocate(bytes)) {
            MemorySegment source = fill(arena.allocate(bytes), world.rank());
            window.fence();
            eventually(window.putAsync(next(world), 0, source)::test);
            source.fill((byte) 0);
            window.fence();
            assertPattern(previous(world), window.local());
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aRequestCompletesOnceAndCannotBeCancelled(Communicator world) {
        try (Window window = world.allocate(8)) {
            Request get;
            try (var _ = window.lockAll()) {
                get = window.getAsync(next(world), 0, zeros(8));
                assertFalse(get.cancel());
            }
            assertTrue(get.test(), "the end of the epoch completes it");
            assertEquals(8, get.await().bytes());
            assertEquals(get.await(), get.await(Duration.ZERO));
            assertEquals(get.await(), get.toFuture().join());
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void futuresCompleteWithNoFurtherCallAndTheirActionsMayBlock(Communicator world) {
        try (Window window = world.allocate(8)) {
            window.local().set(JAVA_LONG, 0, 20);
            world.barrier();
            try (var _ = window.lockAll()) {
                MemorySegment got = zeros(8);
                CompletableFuture<Long> sum = window.getAsync(next(world), 0, got)
                        .toFuture()
                        .thenApply(_ -> got.get(JAVA_LONG, 0) + window.get(next(world), 0, JAVA_LONG));
                assertEquals(40, sum.join());
            }
        }
    }

    @OnEveryTransport(ranks = {2, 5})
    void thousandsOfRequestsMayBePending(Communicator world) {
        int count = Scale.down(3000);
        try (Window window = world.allocate(16L * count)) {
            fill(window.local(), 1);
            world.barrier();
            MemorySegment got = zeros(16L * count);
            try (var _ = window.lockAll()) {
                Request[] gets = IntStream.range(0, count)
                        .mapToObj(i -> window.getAsync(i % world.size(), 16L * i, got.asSlice(16L * i, 16)))
                        .toArray(Request[]::new);
                assertTrue(gets[Request.awaitAny(gets)].test());
                Request.awaitAll(gets);
                assertPattern(1, got);
            }
        }
        assertThrows(IllegalArgumentException.class, Request::awaitAny);
    }
}
