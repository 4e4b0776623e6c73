package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.RankFailedException;
import dev.oriel.Status;
import dev.oriel.Window;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FaultSimulationTest {
    private static final long FIRST_SEED = Long.getLong("simulation.first", 1);
    private static final long SEEDS = Long.getLong("simulation.seeds", 1000);

    @Tag("slow")
    @Test
    void survivorsNeverHangDisagreeLoseAConfirmedOperationOrPayForAnothersFault() {
        Map<Faults.Kind, IntSummaryStatistics> losses = LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
                .mapToObj(RecoveryScenario::run)
                .collect(Collectors.groupingBy(
                        RecoveryScenario.Outcome::kind,
                        TreeMap::new,
                        Collectors.summarizingInt(RecoveryScenario.Outcome::losses)));
        System.out.println(SEEDS + " seeds passed");
        losses.forEach((kind, counts) ->
                System.out.printf("%s: %d seeds, %d ranks lost%n", kind, counts.getCount(), counts.getSum()));
        assertTrue(SEEDS < 200 || losses.size() == Faults.Kind.values().length, "a kind of fault never struck");
    }

    @Test
    void aSeedReplays() {
        for (long seed = 1; seed <= 20; seed++) {
            assertEquals(RecoveryScenario.run(seed), RecoveryScenario.run(seed));
        }
    }

    /**
     * One rank lags inside {@code duplicate}, and has yet to open the new context when the others fail and give theirs
     * up. It then catches up without having heard of the death. If it succeeded, no one would answer its agreement.
     */
    @Tag("slow")
    @Test
    void noSplitSucceedsBesideMembersThatHaveDroppedIt() {
        for (int laggard = 0; laggard < 7; laggard++) {
            for (int passed = 0; passed < 8; passed++) {
                lagInsideADuplicate(laggard, passed);
            }
        }
    }

    private static void lagInsideADuplicate(int laggard, int messagesPassed) {
        Simulation simulation = new Simulation(1, 8);
        simulation.separateHosts();
        Set<byte[]> passed = Collections.newSetFromMap(new IdentityHashMap<>());
        Predicate<byte[]> tellsOfTheDeath = fragment -> has(fragment, RecordType.DEATH);
        simulation.network.hold(
                laggard,
                tellsOfTheDeath.or(fragment -> has(fragment, RecordType.MESSAGE)
                        && !passed.contains(fragment)
                        && (passed.size() == messagesPassed || !passed.add(fragment))));
        simulation.inLulls(
                () -> simulation.kill(7),
                () -> simulation.network.hold(laggard, tellsOfTheDeath),
                () -> simulation.network.hold(-1, _ -> false));
        simulation.run(world -> {
            try (Communicator copy = world.duplicate()) {
                assertTrue(copy.agree(true));
            } catch (RankFailedException e) {
                assertEquals(7, e.rank());
            }
            assertTrue(world.agree(true));
        });
        assertTrue(Set.of(7).containsAll(simulation.losses().keySet()), simulation.losses()::toString);
    }

    @Test
    void aLivingMemberThatHasClosedHoldsUpNoAgreement() {
        for (int seed = 0; seed < 28; seed++) {
            int leaver = seed % 7;
            Simulation simulation = new Simulation(seed, 7);
            simulation.separateHosts();
            simulation.run(world -> {
                try (Communicator copy = world.duplicate()) {
                    if (world.rank() != leaver) {
                        try (Communicator rest = copy.shrink()) {
                            assertEquals(6, rest.size());
                        }
                    }
                }
                world.barrier();
            });
            assertEquals(Map.of(), simulation.losses());
        }
    }

    /** Rank 1 learns in its call check that rank 3 has left. The root does not, and asks for what rank 1 had announced. */
    @Test
    void aRootThatPassesItsCallCheckDoesNotWaitForAWithdrawnSend() {
        Simulation simulation = new Simulation(1, 4);
        simulation.fillHosts(4);
        simulation.run(world -> {
            try (Communicator copy = world.duplicate()) {
                if (world.rank() == 3) {
                    simulation.threads.start(3, () -> {
                        simulation.threads.park(300_000_000);
                        copy.close();
                    });
                }
                for (long end = simulation.threads.now() + 1_000_000_000;
                        world.rank() == 2 && simulation.threads.now() < end; ) {
                    simulation.threads.park(10_000_000);
                }
                MemorySegment all = MemorySegment.ofArray(new byte[4 << 17]);
                assertThrows(
                        RuntimeException.class, () -> copy.gather(0, all.asSlice(world.rank() << 17, 1 << 17), all));
                world.barrier();
            }
        });
        assertEquals(Map.of(), simulation.losses());
    }

    /** Those that had told the dead member of their departure must tell another. */
    @Test
    void aCommunicatorIsForgottenThoughItsLastMemberDiesWithoutClosingIt() {
        for (int seed = 0; seed < 7; seed++) {
            int victim = seed;
            Simulation simulation = new Simulation(seed, 7);
            simulation.separateHosts();
            simulation.inLulls(() -> simulation.kill(victim));
            simulation.run(world -> {
                Communicator copy = world.duplicate();
                if (world.rank() != victim) {
                    copy.close();
                }
                while (simulation.contextsOf(world.rank()) > 1) {
                    simulation.threads.park(10_000_000);
                    simulation.step(world.rank());
                    if (simulation.isLost(world.rank())) {
                        return;
                    }
                }
            });
            assertEquals(Set.of(victim), simulation.losses().keySet());
        }
    }

    @Test
    void aRankThatStopsLosesTheMemoryOfOthersAndKeepsItsOwn() {
        Simulation simulation = new Simulation(1, 2);
        simulation.fillHosts(2);
        simulation.run(world -> {
            Window window = world.allocate(8);
            if (world.rank() == 0) {
                MemorySegment own = window.local();
                MemorySegment other = window.segmentOf(1).orElseThrow();
                simulation
                        .engineOf(0)
                        .runLocked(() ->
                                ((GroupCommunicator) world).context.membership().stopSelf("its NIC has failed"));
                assertThrows(IllegalStateException.class, () -> other.fill((byte) 1));
                assertTrue(own.scope().isAlive());
            }
            while (world.failedRanks().length == 0) {
                simulation.threads.park(10_000_000);
            }
        });
    }

    /** No thread waits for a future, and no poll follows the stop. */
    @Test
    void aRankThatStopsFailsItsFutures() {
        Simulation simulation = new Simulation(1, 2);
        List<CompletableFuture<Status>> futures = new ArrayList<>();
        simulation.separateHosts();
        simulation.run(world -> {
            Window window = world.allocate(8);
            if (world.rank() == 0) {
                window.lockAll(Assertion.NO_CHECK);
                futures.add(window.getAsync(1, 0, MemorySegment.ofArray(new long[1]))
                        .toFuture());
                futures.add(world.receiveAsync(1, 0, MemorySegment.ofArray(new long[1]))
                        .toFuture());
                simulation
                        .engineOf(0)
                        .runLocked(() ->
                                ((GroupCommunicator) world).context.membership().stopSelf("its NIC has failed"));
            }
            while (world.failedRanks().length == 0) {
                simulation.threads.park(10_000_000);
            }
        });
        for (CompletableFuture<Status> future : futures) {
            assertInstanceOf(
                    RankFailedException.class,
                    assertThrows(ExecutionException.class, () -> future.get(30, TimeUnit.SECONDS))
                            .getCause());
        }
    }

    /** It finds its links beyond the host closed, as it would if it had been declared dead. */
    @Test
    void aRankThatPausedBrieflyOutlivesAllOtherHosts() {
        for (long seed = 1; seed <= 60; seed++) {
            Simulation simulation = new Simulation(seed, 5);
            int lastHost = seed % 2 == 0 ? 3 : 4;
            Arrays.setAll(simulation.hosts, rank -> rank < 3 ? 0 : Math.min(rank, lastHost));
            simulation.run(world -> {
                world.connect(0, 1, 2, 3, 4);
                world.survive(team -> {
                    team.barrier();
                    if (world.rank() == 1 && team.size() == 5) {
                        simulation.strike(1, simulation.random.nextInt(8), () -> {
                            simulation.kill(3);
                            simulation.kill(4);
                            simulation.pause(1, Simulation.TIMEOUT_NANOS * 7 / 10);
                        });
                    }
                    team.barrier();
                });
            });
            assertEquals(Set.of(3, 4), simulation.losses().keySet(), simulation.losses()::toString);
        }
    }

    /** Its ranks stand side by side on the ring, so each is the only one that listens to the next. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSilentHostCostsOneTimeoutHoweverManyRanksItHas(boolean hasThirdHost) {
        Simulation simulation = new Simulation(1, 16);
        Arrays.setAll(simulation.hosts, rank -> rank >= 2 && rank < 14 ? 2 : rank >= 14 && hasThirdHost ? 14 : 0);
        simulation.run(world -> {
            if (world.rank() == 2) {
                IntStream.range(2, 14).forEach(rank -> simulation.freeze(rank, "its host crashed"));
            }
            while (world.failedRanks().length < 12) {
                simulation.threads.park(10_000_000);
            }
            assertTrue(
                    simulation.isLost(world.rank()) || simulation.threads.now() < Simulation.TIMEOUT_NANOS * 17 / 10,
                    () -> simulation.threads.now() + " ns");
        });
        assertEquals(12, simulation.losses().size());
    }

    @Test
    void closingAfterADeathLinksEachRankToFewOthers() {
        Simulation simulation = new Simulation(1, 64);
        simulation.separateHosts();
        simulation.run(world -> {
            try (Window window = world.allocate(8)) {
                OrielException end = assertThrows(OrielException.class, () -> {
                    while (true) {
                        window.fence();
                        if (world.rank() == 5) {
                            simulation.kill(5);
                        }
                    }
                });
                // A rank may hear first of another that has closed the window because of the death.
                assertTrue(LocalJob.isConsequence(end), end::toString);
            }
        });
        for (int rank = 0; rank < 64; rank++) {
            int links = simulation.engineOf(rank).channels().all().size();
            // A few for each of the six doublings: both directions, a dead neighbour's too, and the tree of departures.
            assertTrue(links <= 5 * 6, "rank " + rank + " has " + links + " links");
        }
    }

    static boolean has(byte[] fragment, RecordType type) {
        Incoming record = new Incoming();
        for (int at = 0; at < fragment.length; ) {
            at += record.wrap(MemorySegment.ofArray(fragment), at, fragment.length - at);
            if (record.type() == type) {
                return true;
            }
        }
        return false;
    }
}
