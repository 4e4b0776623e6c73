package dev.oriel.conformance.message;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.Communicator.ANY_TAG;
import static dev.oriel.conformance.Checks.assertInterruptible;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Ranks.tell;
import static dev.oriel.conformance.Threads.inParallel;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Which receive gets which message. */
class MatchingTest {
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void eachSendersMessagesKeepTheirOrderWhateverTheirSize(Communicator world) {
        int count = Math.max(6, Scale.down(30));
        Request[] sends = IntStream.range(0, count)
                .mapToObj(i -> world.sendAsync(0, i % 4, pattern(i, i % 3 == 0 ? 40_000 : 16)))
                .toArray(Request[]::new);
        int[] received = new int[world.size()];
        MemorySegment buffer = zeros(40_000);
        for (int i = 0; world.rank() == 0 && i < count * world.size(); i++) {
            Status status = world.receive(ANY_SOURCE, ANY_TAG, buffer);
            int number = received[status.source()]++;
            assertEquals(number % 4, status.tag());
            assertPattern(number, buffer.asSlice(0, status.bytes()));
        }
        Request.awaitAll(sends);
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aReceiveTakesTheOldestWaitingMatch(Communicator world) {
        int[] tags = {1, 2, 1, 3, 2};
        for (int i = 0; i < tags.length; i++) {
            world.send(next(world), tags[i], longs(i));
        }
        tell(world, next(world));
        hear(world, previous(world));
        assertEquals(1, take(world, previous(world), 2));
        assertEquals(0, take(world, ANY_SOURCE, ANY_TAG));
        assertEquals(4, take(world, ANY_SOURCE, 2));
        assertEquals(2, take(world, previous(world), ANY_TAG));
        assertEquals(3, take(world, previous(world), 3));
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aMessageGoesToTheOldestPostedMatch(Communicator world) {
        int from = previous(world);
        int[][] patterns = {{ANY_SOURCE, 5}, {from, 6}, {from, ANY_TAG}, {from, 5}, {ANY_SOURCE, ANY_TAG}};
        MemorySegment got = zeros(40);
        Request[] receives = IntStream.range(0, 5)
                .mapToObj(i -> world.receiveAsync(patterns[i][0], patterns[i][1], got.asSlice(8L * i, 8)))
                .toArray(Request[]::new);
        world.barrier();
        for (int i = 0; i < 5; i++) {
            world.send(next(world), i < 4 ? 5 : 6, longs(i));
        }
        Request.awaitAll(receives);
        assertLongs(got, 0, 4, 1, 2, 3);
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aProbeDescribesAMessageAndLeavesIt(Communicator world) {
        assertEquals(Optional.empty(), world.tryProbe(ANY_SOURCE, ANY_TAG));
        world.barrier();
        Request send = world.sendAsync(next(world), 8, pattern(1, 100_000));
        eventually(() -> world.tryProbe(previous(world), 8).isPresent());
        Status expected = new Status(previous(world), 8, 100_000);
        assertEquals(expected, world.probe(ANY_SOURCE, ANY_TAG));
        assertEquals(Optional.empty(), world.tryProbe(ANY_SOURCE, 9));
        assertEquals(expected, world.receive(ANY_SOURCE, ANY_TAG, zeros(100_000)));
        assertEquals(Optional.empty(), world.tryProbe(ANY_SOURCE, ANY_TAG));
        send.await();
        world.barrier();
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void onlyAnUnmatchedReceiveCanBeCancelled(Communicator world) {
        MemorySegment untouched = zeros(8);
        Request cancelled = world.receiveAsync(previous(world), 0, untouched);
        Request matched = world.receiveAsync(previous(world), 0, zeros(8));
        assertTrue(cancelled.cancel());
        assertFalse(cancelled.cancel());
        world.barrier();
        assertFalse(world.sendAsync(next(world), 0, longs(1)).cancel());
        tell(world, next(world));
        hear(world, previous(world));
        assertFalse(matched.cancel());
        assertEquals(1, Request.awaitAny(world.receiveAsync(world.rank(), 77, untouched), matched));
        assertThrows(CancellationException.class, () -> Request.awaitAll(cancelled, matched));
        assertZero(untouched);
    }

    @OnEveryTransport(ranks = {2, 3})
    void aTimeoutOrAnInterruptLeavesARequestPendingAndTakesNoMessage(Communicator world) throws InterruptedException {
        MemorySegment got = zeros(8);
        Request receive = world.receiveAsync(previous(world), 0, got);
        assertThrows(OrielTimeoutException.class, () -> receive.await(Duration.ofMillis(2)));
        switch (world.rank() % 2) {
            case 0 -> {
                assertInterruptible(receive::await);
                assertInterruptible(() -> world.probe(ANY_SOURCE, 0));
            }
            default -> {
                assertInterruptible(() -> Request.awaitAny(receive));
                assertInterruptible(() -> world.receive(ANY_SOURCE, 0, zeros(8)));
            }
        }
        assertFalse(receive.test());
        world.barrier();
        world.send(next(world), 0, longs(1));
        world.send(next(world), 0, longs(2));
        assertEquals(new Status(previous(world), 0, 8), receive.toFuture().join());
        assertLongs(got, 1);
        assertEquals(2, take(world, previous(world), 0));
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void threadsThatReceiveAtOnceEachGetADifferentMessage(Communicator world) {
        int each = Scale.down(100);
        Set<Long> seen = ConcurrentHashMap.newKeySet();
        inParallel(Thread.ofVirtual(), 6, thread -> {
            for (int i = 0; i < each; i++) {
                world.send(next(world), 0, longs((long) thread * each + i));
                assertTrue(seen.add(take(world, previous(world), 0)));
            }
        });
        assertEquals(6 * each, seen.size());
    }

    private static long take(Communicator world, int rank, int tag) {
        MemorySegment value = zeros(8);
        world.receive(rank, tag, value);
        return value.get(JAVA_LONG, 0);
    }
}
