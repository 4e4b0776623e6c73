package dev.oriel.conformance.collective;

import static dev.oriel.conformance.Checks.assertInterruptible;
import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Request;
import dev.oriel.RevokedException;
import dev.oriel.conformance.OnEveryTransport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

class AsyncTest {
    private final AtomicInteger finished = new AtomicInteger();

    @OnEveryTransport(ranks = {1, 2, 3, 5})
    void severalMatchInTheOrderOfTheirCallsBesideBlockingOnes(Communicator world) {
        for (long bytes : new long[] {8, 40_000}) {
            try (Arena confined = Arena.ofConfined()) {
                // Members need not agree on the kind of memory.
                runAll(world, world.rank() % 2 == 0 ? confined : Arena.ofAuto(), bytes);
            }
        }
    }

    private static void runAll(Communicator world, Arena arena, long bytes) {
        int size = world.size();
        MemorySegment ones = arena.allocateFrom(
                JAVA_LONG, LongStream.generate(() -> 1).limit(bytes / 8).toArray());
        MemorySegment news = fill(arena.allocate(bytes, 8), world.rank());
        MemorySegment sums = arena.allocate(bytes, 8).copyFrom(ones);
        MemorySegment atRoot = arena.allocate(bytes, 8);
        MemorySegment gathered = arena.allocate(bytes * size, 8);
        MemorySegment traded = arena.allocate(bytes * size, 8);
        for (int to = 0; to < size; to++) {
            fill(traded.asSlice(to * bytes, bytes), 100L * world.rank() + to);
        }
        List<Request> requests = new ArrayList<>();
        requests.add(world.broadcastAsync(last(world), news));
        requests.add(world.allReduceAsync(sums, sums, JAVA_LONG, Op.SUM));
        requests.add(world.barrierAsync());
        assertEquals(size, world.allReduce(1, Op.SUM));
        requests.add(world.reduceAsync(0, ones, world.rank() == 0 ? atRoot : null, JAVA_LONG, Op.SUM));
        requests.add(world.allGatherAsync(fill(arena.allocate(bytes, 8), world.rank()), gathered));
        requests.add(world.allToAllAsync(traded, traded));
        Request.awaitAll(requests.reversed().toArray(Request[]::new));

        assertPattern(last(world), news);
        assertTrue(LongStream.of(sums.toArray(JAVA_LONG)).allMatch(sum -> sum == size));
        assertTrue(LongStream.of(atRoot.toArray(JAVA_LONG)).allMatch(sum -> sum == (world.rank() == 0 ? size : 0)));
        for (int from = 0; from < size; from++) {
            assertPattern(from, gathered.asSlice(from * bytes, bytes));
            assertPattern(100L * from + world.rank(), traded.asSlice(from * bytes, bytes));
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void theyAdvanceWhileARankMakesNoCall(Communicator world) {
        MemorySegment data = Arena.ofAuto().allocate(JAVA_LONG, 100_000).fill((byte) 1);
        Request sum = world.allReduceAsync(data, data, JAVA_LONG, Op.SUM);
        if (world.rank() == 0) {
            eventually(() -> finished.get() == world.size() - 1);
        }
        sum.toFuture().join();
        finished.incrementAndGet();
        assertEquals(0x0101010101010101L * world.size(), data.getAtIndex(JAVA_LONG, 99_999));
    }

    @OnEveryTransport(ranks = {2, 3})
    void aBarrierStaysPendingUntilTheLastHasEntered(Communicator world) throws InterruptedException {
        if (world.rank() == 1) {
            hear(world, 0);
        }
        Request barrier = world.barrierAsync();
        if (world.rank() == 0) {
            assertThrows(OrielTimeoutException.class, () -> barrier.await(Duration.ofMillis(5)));
            assertInterruptible(barrier::await);
            assertFalse(barrier.test());
            assertFalse(barrier.cancel());
            tell(world, 1);
        }
        assertEquals(0, Request.awaitAny(barrier));
    }

    @OnEveryTransport(ranks = 2)
    void aConfinedResultHasNoFuture(Communicator world) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment value = arena.allocateFrom(JAVA_LONG, 1);
            Request sum = world.allReduceAsync(value, value, JAVA_LONG, Op.SUM);
            assertThrows(IllegalStateException.class, sum::toFuture);
            assertEquals(8, sum.await().bytes());
            assertLongs(value, 2);
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void callsThatDisagreeFailOnAllAndTheNextOneWorks(Communicator world) {
        MemorySegment sum = longs(1);
        Request wrong = world.rank() == 0 ? world.barrierAsync() : world.broadcastAsync(0, zeros(8));
        Request right = world.allReduceAsync(sum, sum, JAVA_LONG, Op.SUM);
        assertMentions(
                assertThrows(OrielException.class, wrong::await), "rank 0 called barrier", "rank 1 called broadcast");
        right.await();
        assertLongs(sum, world.size());
    }

    @OnEveryTransport(ranks = {2, 3})
    void aRevocationEndsThemAllAndLeavesAgreementWorking(Communicator world) {
        try (Communicator members = world.duplicate()) {
            List<Request> pending =
                    world.rank() == 0 ? List.of() : List.of(members.barrierAsync(), members.barrierAsync());
            world.barrier();
            if (world.rank() == 0) {
                members.revoke();
            }
            pending.forEach(request -> assertThrows(RevokedException.class, request::await));
            assertTrue(members.agree(true));
        }
    }

    @OnEveryTransport(ranks = 2)
    void closingTheCommunicatorEndsThem(Communicator world) {
        Communicator members = world.duplicate();
        if (world.rank() == 0) {
            Request first = members.barrierAsync();
            Request second = members.barrierAsync();
            members.close();
            assertThrows(IllegalStateException.class, first::await);
            assertThrows(IllegalStateException.class, second::await);
            assertThrows(IllegalStateException.class, members::barrierAsync);
        }
        world.barrier();
    }

    @OnEveryTransport(ranks = 3)
    void aRankThatIsLostFailsThemAndTheSurvivorsGoOn(Communicator world) {
        AtomicInteger lastSize = new AtomicInteger();
        Runnable job = () -> world.survive(team -> {
            MemorySegment count = longs(1);
            if (world.rank() == 2) {
                throw new ArithmeticException();
            }
            Request.awaitAll(team.barrierAsync(), team.allReduceAsync(count, count, JAVA_LONG, Op.SUM));
            lastSize.set((int) count.get(JAVA_LONG, 0));
        });
        if (world.rank() == 2) {
            assertThrows(ArithmeticException.class, job::run);
        } else {
            job.run();
            assertEquals(2, lastSize.get());
        }
    }
}
