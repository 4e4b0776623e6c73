package dev.oriel.conformance.collective;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.Communicator.ANY_TAG;
import static dev.oriel.Communicator.NO_RANK;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Threads.inParallel;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Route;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Derived communicators. */
class SplitTest {
    @OnEveryTransport(ranks = {1, 2, 5, 7})
    void membersAreOrderedByKeyAndThenByRank(Communicator world) {
        List<Integer> expected = IntStream.range(0, world.size())
                .filter(rank -> rank % 2 == world.rank() % 2)
                .boxed()
                .sorted(Comparator.comparingInt(rank -> -(rank / 4)))
                .toList();
        try (Communicator half = world.split(world.rank() % 2 == 0 ? -7 : Integer.MAX_VALUE, -(world.rank() / 4))) {
            assertEquals(expected.size(), half.size());
            assertEquals(expected.indexOf(world.rank()), half.rank());
            for (int rank : everyone(world)) {
                assertEquals(expected.contains(rank) ? expected.indexOf(rank) : NO_RANK, world.rankIn(half, rank));
            }
            for (int rank : everyone(half)) {
                assertEquals(expected.get(rank), half.rankIn(world, rank));
                assertEquals(world.routeTo(expected.get(rank)), half.routeTo(rank));
            }
            assertEquals(expected.stream().mapToLong(rank -> rank).sum(), half.allReduce(world.rank(), Op.SUM));
            half.send(next(half), 0, longs(1));
            assertEquals(previous(half), half.receive(ANY_SOURCE, 0, zeros(8)).source());
        }
    }

    @OnEveryTransport
    void aSplitByHostHoldsTheRanksThatShareMemory(Communicator world) {
        try (Communicator host = world.splitByHost();
                Window window = host.allocate(8)) {
            assertArrayEquals(
                    Arrays.stream(everyone(world))
                            .filter(rank -> rank == world.rank() || world.routeTo(rank) == Route.SHARED_MEMORY)
                            .toArray(),
                    Arrays.stream(everyone(host))
                            .map(rank -> host.rankIn(world, rank))
                            .toArray());
            assertTrue(window.segmentOf(next(host)).isPresent());
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {3, 5})
    void windowsWorkOnASplitOfASplitThatOutlivesItsParent(Communicator world) {
        Communicator reversed = world.split(0, -world.rank());
        try (Communicator part = reversed.split(reversed.rank() % 2, 0)) {
            reversed.close();
            WindowKind.forEach(part, 16, opened -> {
                Window window = opened.window();
                try (var _ = window.exchange(next(part), previous(part))) {
                    window.put(next(part), opened.base(next(part)), JAVA_LONG, world.rank());
                }
                try (var _ = window.lockExclusive(0)) {
                    window.accumulate(0, opened.base(0) + 8, JAVA_LONG, 1, Op.SUM);
                }
                window.fence();
                assertLongs(opened.local(), part.rankIn(world, previous(part)), part.rank() == 0 ? part.size() : 0);
            });
        }
    }

    @Tag("slow")
    @OnEveryTransport(ranks = {1, 2, 3})
    void duplicatesNeverHearEachOther(Communicator world) {
        List<Communicator> copies = List.of(world.duplicate(), world.duplicate(), world.duplicate());
        inParallel(Thread.ofPlatform().daemon(), 3, number -> {
            try (Communicator copy = copies.get(number)) {
                MemorySegment got = zeros(8);
                for (int round = 0; round < Scale.down(10); round++) {
                    copy.send(next(copy), 0, longs(number));
                    assertEquals((long) number * copy.size(), copy.allReduce(number, Op.SUM));
                    copy.receive(ANY_SOURCE, ANY_TAG, got);
                    assertLongs(got, number);
                    // Threads that make communicators at the same time must not pick the same context.
                    try (Communicator grandchild = copy.duplicate()) {
                        assertEquals((long) number, grandchild.allReduce(number, Op.MAX));
                    }
                }
            }
        });
    }

    @OnEveryTransport(ranks = {2, 3})
    void aMessageLeftInAClosedCommunicatorDoesNotReachTheNext(Communicator world) {
        for (int round = 0; round < 5; round++) {
            try (Communicator copy = world.duplicate()) {
                assertEquals(Optional.empty(), copy.tryProbe(ANY_SOURCE, ANY_TAG));
                copy.barrier();
                copy.send(next(copy), 0, longs(round));
                copy.barrier();
            }
        }
    }

    @Test
    void aCommunicatorOfAnotherJobIsRefused() {
        Job.on(Fabric.SHM, 1)
                .run(outer -> Job.on(Fabric.SHM, 1)
                        .run(inner -> assertThrows(IllegalArgumentException.class, () -> inner.rankIn(outer, 0))));
    }
}
