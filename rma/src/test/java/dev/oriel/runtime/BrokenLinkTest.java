package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.runtime.SimulatedNetwork.Breakage;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A link that fails between two living ranks costs one of them, and that one knows it. */
class BrokenLinkTest {
    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"5, 4", "4, 2", "8, 4", "6, 2"})
    void anyLinkBrokenInAnyWayCostsOneEnd(int size, int ranksPerHost) {
        for (int from = 0; from < size; from++) {
            for (int to = 0; to < size; to++) {
                if (from / ranksPerHost != to / ranksPerHost) {
                    for (Breakage way : Breakage.values()) {
                        breakOneLink(new Simulation((long) from * size + to, size), ranksPerHost, from, to, way);
                    }
                }
            }
        }
    }

    /** Each end has only the other as a neighbour beyond its host, and both notice at the same moment. */
    @ParameterizedTest
    @EnumSource
    void aLinkBetweenTwoFullHostsCostsOneEnd(Breakage way) {
        Simulation simulation = new Simulation(1, 16);
        simulation.network.fixedDelayNanos = 10_000;
        breakOneLink(simulation, 8, 1, 9, way);
    }

    private static void breakOneLink(Simulation simulation, int ranksPerHost, int from, int to, Breakage way) {
        simulation.fillHosts(ranksPerHost);
        simulation.run(world -> {
            world.survive(BrokenLinkTest::useEveryLink);
            if (world.rank() == from) {
                simulation.network.breakLink(from, to, way);
            }
            world.survive(BrokenLinkTest::useEveryLink);
        });
        SortedMap<Integer, String> lost = simulation.losses();
        String story = "from " + from + " to " + to + ", " + way + ": " + lost;
        assertTrue(lost.keySet().equals(Set.of(from)) || lost.keySet().equals(Set.of(to)), story);
        assertTrue(story.contains("link between ranks " + Math.min(from, to) + " and " + Math.max(from, to)), story);
    }

    /** The first rank has lost a host of three, and each of those only a host of one. */
    @Test
    void ofALinksTwoEndsTheOneThatReachesFewerLeaves() {
        for (long seed = 1; seed <= 20; seed++) {
            Simulation simulation = new Simulation(seed, 5);
            Arrays.setAll(simulation.hosts, rank -> rank == 0 || rank == 4 ? rank : 1);
            simulation.run(world -> {
                world.survive(Communicator::barrier);
                for (int peer = 1; peer < 4 && world.rank() == 0; peer++) {
                    simulation.network.drop(0, peer);
                    simulation.network.drop(peer, 0);
                }
                world.survive(BrokenLinkTest::useEveryLink);
            });
            assertEquals(Set.of(0), simulation.losses().keySet(), simulation.losses()::toString);
            assertTrue(simulation.losses().get(0).contains("link between ranks"), simulation.losses()::toString);
        }
    }

    /** If it saw the other links close instead, it would take those ranks for ended, and go on alone. */
    @ParameterizedTest
    @EnumSource(names = {"RESET_AT_BOTH_ENDS", "TIMED_OUT_AT_BOTH_ENDS"})
    void aRankDeclaredDeadIsToldThoughItsLinksAreFull(Breakage way) {
        Simulation simulation = new Simulation(1, 4);
        simulation.fillHosts(3);
        simulation.run(world -> {
            world.survive(BrokenLinkTest::useEveryLink);
            if (world.rank() == 3) {
                simulation.threads.park(Simulation.TIMEOUT_NANOS / 100);
                simulation.network.fill(0, 3, Simulation.TIMEOUT_NANOS * 4 / 10);
                simulation.network.fill(2, 3, Simulation.TIMEOUT_NANOS * 4 / 10);
                simulation.network.breakLink(3, 1, way);
            }
            world.survive(BrokenLinkTest::useEveryLink);
        });
        assertEquals(Set.of(3), simulation.losses().keySet(), simulation.losses()::toString);
        assertNotNull(simulation.engineOf(3).causeOfStop());
    }

    /** The links that it had are gone, so it hears of its end from a rank that it calls afterwards. */
    @Test
    void aRankDeclaredDeadIsToldByOneThatHadNoLinkToIt() {
        Simulation simulation = new Simulation(1, 12);
        simulation.fillHosts(11);
        simulation.run(world -> {
            if (world.rank() == 11) {
                IntStream.range(0, 11)
                        .filter(peer -> peer != 8)
                        .forEach(peer -> simulation.network.breakLink(11, peer, Breakage.DROPS_BOTH_WAYS));
                simulation.pause(11, Simulation.TIMEOUT_NANOS * 3 / 2);
                simulation.step(11);
                assertFalse(simulation.network.isOpen(8, 11));
                var _ = world.sendAsync(8, 0, MemorySegment.ofArray(new long[1]));
                simulation.threads.park(Simulation.TIMEOUT_NANOS / 10);
                assertNotNull(simulation.engineOf(11).causeOfStop());
            } else {
                simulation.threads.park(Simulation.TIMEOUT_NANOS * 2);
            }
        });
        assertEquals(Set.of(11), simulation.losses().keySet(), simulation.losses()::toString);
    }

    @Test
    void theLinkToARankThatNeverReadsItsNoticeIsClosed() {
        Simulation simulation = new Simulation(1, 4);
        simulation.fillHosts(3);
        simulation.run(world -> {
            world.survive(BrokenLinkTest::useEveryLink);
            if (world.rank() == 3) {
                simulation.freeze(3, "its host crashed");
            }
            world.survive(BrokenLinkTest::useEveryLink);
            assertTrue(simulation.network.isOpen(world.rank(), 3));
            simulation.threads.park(Simulation.TIMEOUT_NANOS * 11 / 10);
            assertFalse(simulation.network.isOpen(world.rank(), 3));
        });
        assertEquals(Set.of(3), simulation.losses().keySet(), simulation.losses()::toString);
    }

    /** Its ranks must not vouch for each other that the rest have ended. */
    @Test
    void aHostThatSleptThroughItsNoticesDoesNotGoOnAlone() {
        Simulation simulation = new Simulation(1, 4);
        simulation.fillHosts(2);
        simulation.run(world -> {
            world.survive(BrokenLinkTest::useEveryLink);
            if (world.rank() == 3) {
                for (int sleeper = 2; sleeper < 4; sleeper++) {
                    simulation.network.fill(0, sleeper, 10 * Simulation.TIMEOUT_NANOS);
                    simulation.network.fill(1, sleeper, 10 * Simulation.TIMEOUT_NANOS);
                    simulation.pause(sleeper, 4 * Simulation.TIMEOUT_NANOS);
                }
            }
            world.survive(BrokenLinkTest::useEveryLink);
        });
        assertEquals(Set.of(2, 3), simulation.losses().keySet(), simulation.losses()::toString);
    }

    private static void useEveryLink(Communicator team) {
        for (int distance = 1; distance < team.size(); distance++) {
            MemorySegment token = MemorySegment.ofArray(new long[1]);
            int origin = (team.rank() + team.size() - distance) % team.size();
            team.sendReceive((team.rank() + distance) % team.size(), token, origin, token, 0);
        }
    }
}
