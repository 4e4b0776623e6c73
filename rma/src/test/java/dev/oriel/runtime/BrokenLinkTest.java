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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A link that fails between two living ranks costs one of them, and that one knows it. */
class BrokenLinkTest {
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
        Set<Integer> lost = simulation.losses().keySet();
        assertTrue(
                lost.equals(Set.of(from)) || lost.equals(Set.of(to)),
                () -> "from " + from + " to " + to + ", " + way + ": " + simulation.losses());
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
        Simulation simulation = withRankZeroAlone(4);
        simulation.run(world -> {
            world.survive(BrokenLinkTest::useEveryLink);
            if (world.rank() == 0) {
                simulation.network.fill(1, 0, Simulation.TIMEOUT_NANOS / 4);
                simulation.network.fill(3, 0, Simulation.TIMEOUT_NANOS / 4);
                simulation.network.breakLink(0, 2, way);
            }
            world.survive(BrokenLinkTest::useEveryLink);
        });
        assertEquals(Set.of(0), simulation.losses().keySet(), simulation.losses()::toString);
        assertNotNull(simulation.engineOf(0).ownEnd());
    }

    /** Both of its links on the ring are gone, so it hears of its end from a rank that it calls afterwards. */
    @Test
    void aRankDeclaredDeadIsToldByOneThatHadNoLinkToIt() {
        Simulation simulation = withRankZeroAlone(4);
        simulation.run(world -> {
            if (world.rank() == 0) {
                simulation.threads.park(Simulation.TIMEOUT_NANOS / 10);
                simulation.network.breakLink(0, 1, Breakage.RESET_AT_ONE_END);
                simulation.network.breakLink(0, 3, Breakage.RESET_AT_ONE_END);
                simulation.threads.park(Simulation.TIMEOUT_NANOS / 10);
                assertFalse(simulation.network.isOpen(2, 0));
                var _ = world.sendAsync(2, 0, MemorySegment.ofArray(new long[1]));
                simulation.threads.park(Simulation.TIMEOUT_NANOS / 10);
                assertNotNull(simulation.engineOf(0).ownEnd());
            } else {
                simulation.threads.park(Simulation.TIMEOUT_NANOS / 2);
            }
        });
        assertEquals(Set.of(0), simulation.losses().keySet(), simulation.losses()::toString);
    }

    @Test
    void theLinkToARankThatNeverAnswersItsNoticeIsClosed() {
        Simulation simulation = withRankZeroAlone(4);
        simulation.run(world -> {
            world.survive(BrokenLinkTest::useEveryLink);
            if (world.rank() == 0) {
                simulation.freeze(0, "its host crashed");
            }
            world.survive(BrokenLinkTest::useEveryLink);
            simulation.threads.park(Simulation.TIMEOUT_NANOS * 11 / 10);
            assertFalse(simulation.network.isOpen(world.rank(), 0));
        });
        assertEquals(Set.of(0), simulation.losses().keySet(), simulation.losses()::toString);
    }

    private static Simulation withRankZeroAlone(int size) {
        Simulation simulation = new Simulation(1, size);
        Arrays.setAll(simulation.hosts, rank -> Math.min(rank, 1));
        return simulation;
    }

    private static void useEveryLink(Communicator team) {
        for (int distance = 1; distance < team.size(); distance++) {
            MemorySegment token = MemorySegment.ofArray(new long[1]);
            int origin = (team.rank() + team.size() - distance) % team.size();
            team.sendReceive((team.rank() + distance) % team.size(), token, origin, token, 0);
        }
    }
}
