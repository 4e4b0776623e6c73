package dev.oriel.conformance.window;

import static dev.oriel.Assertion.NO_CHECK;
import static dev.oriel.Communicator.NO_RANK;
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
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Ranks.tell;
import static dev.oriel.conformance.Threads.dawdle;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Exposure;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

/** Post, start, complete, wait and test. */
class PostStartTest {
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void aRingPassesDataEpochAfterEpoch(Communicator world) {
        WindowKind.forEach(world, 50_000, opened -> {
            for (int round = 0; round < Scale.down(10); round++) {
                try (var _ = opened.window().post(previous(world));
                        var _ = opened.window().start(next(world))) {
                    opened.window().put(next(world), opened.base(next(world)), pattern(round + world.rank(), 50_000));
                }
                assertPattern(round + previous(world), opened.local());
            }
        });
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void anExchangeCompletesBothDirections(Communicator world) {
        try (Window window = world.allocate(24)) {
            MemorySegment got = zeros(8);
            for (int round = 1; round <= Scale.down(40); round++) {
                window.local().copyFrom(longs(0, 100, round));
                try (var _ = window.exchange(previous(world), next(world))) {
                    window.put(next(world), 0, JAVA_LONG, round + world.rank());
                    window.accumulate(previous(world), 8, JAVA_LONG, world.rank(), Op.SUM);
                    window.get(next(world), 16, got);
                }
                assertLongs(window.local(), round + previous(world), 100 + next(world), round);
                assertLongs(got, round);
            }
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void emptyGroupsReturnAtOnce(Communicator world) {
        try (Window window = world.allocate(0)) {
            window.start().close();
            assertTrue(window.post().test());
            window.post(NO_RANK).close();
            window.exchange().close();
            window.exchange(NO_RANK, NO_RANK).close();
        }
    }

    @OnEveryTransport
    void aGroupMayBeUnsortedRepeatRanksAndHoldTheCaller(Communicator world) {
        int[] group = {next(world), NO_RANK, world.rank(), previous(world), next(world)};
        int[] members =
                Arrays.stream(group).filter(rank -> rank != NO_RANK).distinct().toArray();
        try (Window window = world.allocate(8)) {
            for (int round = 1; round <= 3; round++) {
                int[] given = group.clone();
                try (var _ = window.exchange(given)) {
                    Arrays.fill(given, 0);
                    for (int member : members) {
                        window.accumulate(member, 0, JAVA_LONG, 1, Op.SUM);
                    }
                }
                assertLongs(window.local(), (long) round * members.length);
            }
        }
    }

    @OnEveryTransport(ranks = {3, 5})
    void anEarlyPostIsKeptForTheLaterEpoch(Communicator world) throws InterruptedException {
        try (Window window = world.allocate(8)) {
            if (world.rank() == 0) {
                hear(world, 2);
                for (int target = 1; target <= 2; target++) {
                    try (var _ = window.start(target)) {
                        window.put(target, 0, JAVA_LONG, target);
                    }
                }
            } else if (world.rank() == 1) {
                dawdle();
                assertZero(window.local());
                window.post(0).close();
                assertLongs(window.local(), 1);
            } else if (world.rank() == 2) {
                try (var _ = window.post(0)) {
                    tell(world, 0);
                }
                assertLongs(window.local(), 2);
            }
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void startDoesNotWaitButAGetWaitsForThePost(Communicator world) throws InterruptedException {
        try (Window window = world.allocate(8)) {
            if (world.rank() == 0) {
                try (var _ = window.start(last(world))) {
                    tell(world, last(world));
                    assertEquals(5, window.get(last(world), 0, JAVA_LONG));
                }
            } else if (world.rank() == last(world)) {
                hear(world, 0);
                dawdle();
                window.local().set(JAVA_LONG, 0, 5);
                window.post(0).close();
            }
        }
    }

    @OnEveryTransport(ranks = {2, 3, 5})
    void aTrueTestEndsTheExposure(Communicator world) {
        try (Window window = world.allocate(8)) {
            if (world.rank() == 0) {
                Exposure exposure = window.post(others(world));
                assertFalse(exposure.test());
                world.barrier();
                eventually(exposure::test);
                assertLongs(window.local(), world.size() - 1);
                window.post().close();
                assertTrue(exposure.test());
                exposure.close();
            } else {
                try (var _ = window.start(0)) {
                    window.accumulate(0, 0, JAVA_LONG, 1, Op.SUM);
                    world.barrier();
                }
            }
        }
    }

    @OnEveryTransport
    void epochsWithNoCheckMixWithCheckedOnes(Communicator world) {
        try (Window window = world.allocate(8)) {
            for (int round = 1; round <= 4; round++) {
                Assertion[] assertions = round % 2 == 1 ? new Assertion[] {NO_CHECK} : new Assertion[0];
                assertLongs(window.local(), round - 1);
                try (var _ = window.post(new int[] {previous(world)}, assertions)) {
                    if (assertions.length > 0) {
                        world.barrier();
                    }
                    try (var _ = window.start(new int[] {next(world)}, assertions)) {
                        window.put(next(world), 0, JAVA_LONG, round);
                    }
                }
            }
            assertLongs(window.local(), 4);
        }
    }
}
