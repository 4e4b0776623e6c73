package dev.oriel.conformance.collective;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.RankLeftException;
import dev.oriel.conformance.OnEveryTransport;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

class SubsetTest {
    @OnEveryTransport(ranks = {3, 5})
    void theOthersTakeNoPart(Communicator world) {
        for (int round = 0; round < 3 && world.rank() != 1; round++) {
            int[] members = IntStream.range(0, world.size())
                    .map(i -> world.size() - 1 - i)
                    .filter(rank -> rank != 1)
                    .toArray();
            try (Communicator subset = world.subset(members, 0)) {
                assertEquals(world.rank(), members[subset.rank()]);
                assertEquals(IntStream.of(members).sum(), subset.allReduce(world.rank(), Op.SUM));
            }
        }
        world.barrier();
    }

    @OnEveryTransport(ranks = 2)
    void tagsTellApartTheCallsOfSeveralThreads(Communicator world) {
        List<CompletableFuture<Long>> sums = IntStream.range(0, 4)
                .mapToObj(tag -> CompletableFuture.supplyAsync(
                        () -> {
                            try (Communicator pair = world.subset(new int[] {0, 1}, tag)) {
                                return pair.allReduce(tag, Op.SUM);
                            }
                        },
                        Thread::startVirtualThread))
                .toList();
        assertEquals(
                List.of(0L, 2L, 4L, 6L),
                sums.stream().map(CompletableFuture::join).toList());
    }

    @OnEveryTransport(ranks = 3)
    void aMemberThatLeavesInsteadEndsTheOthersWait(Communicator world) {
        try (Communicator team = world.duplicate()) {
            if (world.rank() != 2) {
                assertThrows(RankLeftException.class, () -> team.subset(new int[] {0, 1, 2}, 0));
            }
        }
    }

    @OnEveryTransport(ranks = 2)
    void theMembersMustNameThisRankAndNoneTwice(Communicator world) {
        int own = world.rank();
        assertThrows(IllegalArgumentException.class, () -> world.subset(new int[] {1 - own}, 0));
        assertThrows(IllegalArgumentException.class, () -> world.subset(new int[] {own, own}, 0));
        assertThrows(IndexOutOfBoundsException.class, () -> world.subset(new int[] {own, 2}, 0));
    }
}
