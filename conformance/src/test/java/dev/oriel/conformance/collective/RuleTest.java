package dev.oriel.conformance.collective;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.Communicator.ANY_TAG;
import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.tell;
import static dev.oriel.conformance.Threads.inParallel;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.Request;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.function.Executable;

/** What collectives promise beyond their results, and what they refuse. */
class RuleTest {
    private final AtomicInteger arrivals = new AtomicInteger();

    @Tag("slow")
    @OnEveryTransport(ranks = {2, 3, 5, 8})
    void noRankLeavesABarrierBeforeAllHaveEntered(Communicator world) {
        for (int round = 1; round <= Scale.down(50); round++) {
            arrivals.incrementAndGet();
            world.barrier();
            assertTrue(arrivals.get() >= round * world.size());
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void oneValueAndASegmentOfOneReduceTogether(Communicator world) {
        MemorySegment sum = zeros(8);
        for (int round = 0; round < 20; round++) {
            if (world.rank() == 0) {
                sum.set(JAVA_LONG, 0, world.allReduce(round, Op.SUM));
            } else {
                world.allReduce(MemorySegment.ofArray(new long[] {round}), sum, JAVA_LONG, Op.SUM);
            }
            assertEquals((long) round * world.size(), sum.get(JAVA_LONG, 0));
        }
    }

    /** One rank differs. Some rank must notice; it then leaves, which frees the rest. */
    @Tag("slow")
    @OnEveryTransport(ranks = {2, 3, 5})
    void collectivesThatDisagreeThrow(Communicator world) {
        boolean odd = world.rank() == last(world);
        List<Consumer<Communicator>> disagreements = List.of(
                members -> members.allReduce(1, odd ? Op.MAX : Op.SUM),
                members -> members.allReduce(zeros(8), zeros(8), odd ? JAVA_DOUBLE : JAVA_LONG, Op.SUM),
                members -> members.allReduce(zeros(odd ? 16 : 8), zeros(odd ? 16 : 8), JAVA_LONG, Op.SUM),
                members -> members.allReduce(zeros(odd ? 400_000 : 8), zeros(odd ? 400_000 : 8), JAVA_LONG, Op.SUM),
                members -> members.broadcast(0, zeros(odd ? 8 : 16)),
                members -> members.broadcast(odd ? last(world) : 0, zeros(8)),
                members -> members.broadcast(odd ? 0 : last(world), zeros(8)),
                members -> members.allGather(zeros(odd ? 2 : 1), zeros((odd ? 2L : 1L) * members.size())),
                members -> {
                    if (odd) {
                        members.barrier();
                    } else {
                        members.allReduce(1, Op.SUM);
                    }
                });
        for (int i = 0; i < disagreements.size(); i++) {
            boolean noticed = false;
            boolean passed = false;
            try (Communicator members = world.duplicate()) {
                disagreements.get(i).accept(members);
                members.barrier();
                passed = true;
            } catch (OrielException thrown) {
                noticed = thrown.getClass() == OrielException.class;
            }
            assertFalse(passed, "disagreement " + i);
            assertEquals(1, world.allReduce(noticed ? 1 : 0, Op.MAX), "disagreement " + i);
        }
    }

    @OnEveryTransport(ranks = {3, 5})
    void aDisagreementNamesTwoRanksAndWhatEachPassed(Communicator world) {
        boolean odd = world.rank() == 2;
        long[] eights = new long[world.size()];
        Arrays.fill(eights, 8);
        long[] own = eights.clone();
        own[1] = odd ? 16 : 8;
        MemorySegment all = zeros(8L * world.size());
        MemorySegment allOwn = zeros(Arrays.stream(own).sum());
        assertMentions(
                assertThrows(
                        OrielException.class,
                        odd ? () -> world.allReduce(1.0, Op.SUM) : () -> world.allReduce(1, Op.SUM)),
                "rank 0 called allReduce of 8 bytes, SUM of long",
                "rank 2 called allReduce of 8 bytes, SUM of double");
        assertMentions(
                assertThrows(OrielException.class, () -> world.broadcast(odd ? 1 : 0, zeros(8))),
                "rank 0 called broadcast of 8 bytes with root 0",
                "rank 2 called broadcast of 8 bytes with root 1");
        assertMentions(
                assertThrows(OrielException.class, () -> world.allToAll(allOwn, own, all, eights)),
                "rank 2 sends 16 bytes to rank 1, which expects 8");
        assertMentions(
                assertThrows(OrielException.class, () -> world.gather(1, zeros(odd ? 4 : 8), all, eights)),
                "rank 2 sends 4 bytes to rank 1, which expects 8");
        assertMentions(
                assertThrows(OrielException.class, () -> world.scatter(1, all, eights, zeros(odd ? 4 : 8))),
                "rank 1 sends 8 bytes to rank 2, which expects 4");
        assertMentions(
                assertThrows(OrielException.class, () -> world.allGather(zeros(8), allOwn, own)),
                "rank 0 called allGather with sizes [8, 8, 8",
                "rank 2 called allGather with sizes [8, 16, 8");
        assertEquals(world.size(), world.allReduce(1, Op.SUM));
    }

    @OnEveryTransport(ranks = {1, 2, 5})
    void partsOfUnknownSizeArriveUnlessAnAllocatorThrows(Communicator world) {
        MemorySegment[] parts = new MemorySegment[world.size()];
        Arrays.setAll(parts, to -> pattern(world.rank(), 10_001L * world.rank() * to));
        RuntimeException thrown = assertThrows(
                RuntimeException.class,
                () -> world.allToAll(parts, (bytes, _) -> {
                    if (world.rank() == 0) {
                        throw new ArithmeticException("no room");
                    }
                    return zeros(bytes);
                }));
        assertMentions(thrown, world.rank() == 0 ? "no room" : "the allocator threw on rank 0");
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment[] arrived = world.allToAll(parts, arena);
            for (int from = 0; from < world.size(); from++) {
                assertEquals(10_001L * from * world.rank(), arrived[from].byteSize());
                assertPattern(from, arrived[from]);
            }
        }
    }

    @OnEveryTransport(ranks = 2)
    void theUnsignedMinimumOfZeroAndAllOnesIsZero(Communicator world) {
        assertEquals(0, world.allReduce(-world.rank(), Op.UNSIGNED_MIN));
        assertEquals(-1, world.allReduce(-world.rank(), Op.UNSIGNED_MAX));
    }

    @OnEveryTransport(ranks = {2, 3})
    void badArgumentsAreRefusedBeforeAnythingIsSent(Communicator world) {
        MemorySegment one = longs(1);
        MemorySegment all = zeros(8L * world.size());
        MemorySegment both = zeros(all.byteSize() + 8);
        long[] negative = new long[world.size()];
        negative[0] = -8;
        negative[1] = 8 + all.byteSize();
        List<Executable> refused = List.of(
                () -> world.allReduce(1, Op.REPLACE),
                () -> world.allReduce(1, Op.NO_OP),
                () -> world.allReduce(1.0, Op.BIT_OR),
                () -> world.allReduce(one, all, JAVA_LONG, Op.SUM),
                () -> world.allReduce(one, zeros(8).asReadOnly(), JAVA_LONG, Op.SUM),
                () -> world.allReduce(zeros(12), zeros(12), JAVA_LONG, (_, _) -> {}),
                () -> world.scan(one, one, JAVA_LONG, Op.MIN_LOCATION),
                () -> world.reduceScatter(one, one, JAVA_LONG, Op.SUM),
                () -> world.gather(world.rank(), one, zeros(8)),
                () -> world.scatter(world.rank(), one, zeros(8)),
                () -> world.allGather(one, zeros(8)),
                () -> world.allGather(one, all, new long[] {8}),
                () -> world.allGather(one, all, negative),
                () -> world.allToAll(both.asSlice(8), both.asSlice(0, all.byteSize())),
                () -> world.allReduceAsync(one, all, JAVA_LONG, Op.SUM),
                () -> world.allReduceAsync(one, one, JAVA_LONG, Op.REPLACE),
                () -> world.reduceAsync(0, one, zeros(8).asReadOnly(), JAVA_LONG, Op.SUM),
                () -> world.broadcastAsync(1, one.asReadOnly()),
                () -> world.allGatherAsync(one, zeros(8)),
                () -> world.allToAllAsync(zeros(7), zeros(7)),
                () -> world.allToAll(new MemorySegment[] {one}, Arena.ofAuto()),
                () -> world.allToAll(zeros(7), zeros(7)));
        if (world.rank() == 0) {
            for (int i = 0; i < refused.size(); i++) {
                assertThrows(IllegalArgumentException.class, refused.get(i), "call " + i);
            }
            assertThrows(IndexOutOfBoundsException.class, () -> world.broadcast(world.size(), one));
        }
        assertEquals(world.size(), world.allReduce(1, Op.SUM));
    }

    @OnEveryTransport(ranks = {2, 3})
    void aSecondThreadInACollectiveThrows(Communicator world) {
        if (world.rank() == 0) {
            AtomicInteger refusals = new AtomicInteger();
            inParallel(Thread.ofPlatform().daemon(), 2, _ -> {
                try {
                    world.barrier();
                } catch (IllegalStateException busy) {
                    refusals.incrementAndGet();
                    tell(world, 1);
                }
            });
            assertEquals(1, refusals.get());
        } else {
            if (world.rank() == 1) {
                hear(world, 0);
            }
            world.barrier();
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void wildcardReceivesNeverSeeACollective(Communicator world) {
        Request anything = world.receiveAsync(ANY_SOURCE, ANY_TAG, zeros(200_000));
        world.broadcast(0, zeros(200_000));
        world.allocate(8).free();
        world.barrier();
        assertTrue(anything.cancel());
    }
}
