package dev.oriel.conformance.failure;

import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.OrielException;
import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Threads;
import dev.oriel.data.Checkpoint;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Recovery as a program uses it. A rank that leaves by an exception is lost like a killed one. */
class SurviveTest {
    @OnEveryTransport
    void withoutALossTheBodyRunsOnce(Communicator world) {
        List<Integer> sizes = new ArrayList<>();
        world.survive(team -> sizes.add((int) count(team, () -> {})));
        assertEquals(List.of(world.size()), sizes);
        assertArrayEquals(new int[0], world.failedRanks());
        assertFalse(world.stopRequested());
    }

    @OnEveryTransport(ranks = {4})
    void aMemberWhoseBodyThrowsGetsItsExceptionAndTheRestRunItAgain(Communicator world) {
        RuntimeException own = new ArithmeticException();
        List<Long> counts = new ArrayList<>();
        Runnable job = () -> world.survive(team -> counts.add(count(team, () -> {
            // One goes in the first run, and another in the second.
            if (world.rank() == 0 || (world.rank() == 2 && team.size() == 3)) {
                throw own;
            }
        })));
        if (world.rank() % 2 == 0) {
            assertSame(own, assertThrows(ArithmeticException.class, job::run));
        } else {
            job.run();
            assertEquals(List.of(2L), counts);
        }
        assertEquals(4, world.allReduce(1, Op.SUM), "the world outlives its teams");
    }

    @OnEveryTransport(ranks = {3})
    void aLossIsRecoveredHoweverDeeplyItsExceptionIsWrapped(Communicator world) {
        List<Long> counts = new ArrayList<>();
        Runnable job = () -> world.survive(team -> {
            if (world.rank() == 2) {
                throw new ArithmeticException();
            }
            try {
                counts.add(CompletableFuture.supplyAsync(() -> count(team, () -> {}), Thread::startVirtualThread)
                        .join());
            } catch (CompletionException e) {
                throw new IllegalStateException("the step failed", e);
            }
        });
        if (world.rank() == 2) {
            assertThrows(ArithmeticException.class, job::run);
        } else {
            job.run();
            assertEquals(List.of(2L), counts);
        }
    }

    @OnEveryTransport(ranks = {3})
    void aPartThatCannotBeSavedCostsItsOwnRankAlone(Communicator world) {
        MemorySegment part;
        try (Arena arena = Arena.ofShared()) {
            part = world.rank() == 1 ? arena.allocate(8) : zeros(8);
        }
        List<Integer> savers = new ArrayList<>();
        try (Checkpoint checkpoint = Checkpoint.create(world, 1)) {
            Runnable job = () -> world.survive(team -> {
                checkpoint.save(1, part);
                savers.add(team.size());
            });
            if (world.rank() == 1) {
                assertThrows(IllegalStateException.class, job::run);
            } else {
                job.run();
                assertEquals(List.of(2), savers);
            }
        }
    }

    @OnEveryTransport(ranks = {3})
    void aReducerThatThrowsCostsItsOwnRankAlone(Communicator world) {
        List<Integer> teams = new ArrayList<>();
        Runnable job = () -> world.survive(team -> {
            team.allReduce(zeros(8), zeros(8), JAVA_LONG, (_, _) -> {
                if (world.rank() == 0) {
                    throw new ArithmeticException();
                }
            });
            teams.add(team.size());
        });
        if (world.rank() == 0) {
            assertThrows(ArithmeticException.class, job::run);
        } else {
            job.run();
            assertEquals(List.of(2), teams);
        }
    }

    @OnEveryTransport(ranks = {3})
    void aBodyThatFailsWithNoLossIsNotRepeatedForEver(Communicator world) {
        assertThrows(
                RevokedException.class,
                () -> world.survive(team -> {
                    team.revoke();
                    team.barrier();
                }));
    }

    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void aJobOfThreadsLosesARankToAnExceptionAndRethrowsIt(Fabric fabric) {
        List<Integer> teams = new CopyOnWriteArrayList<>();
        assertThrows(
                ArithmeticException.class,
                () -> Job.on(fabric, 4).run(world -> teams.add(recoverByHand(world, "exception"))));
        assertEquals(List.of(3, 3, 3), teams);
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "SHM, exception, hand",
        "TCP, heap, hand",
        "TCP, exception, survive",
        "SHM, heap, survive",
        "MIXED, halt, survive"
    })
    void aJobOfProcessesEndsInATeamOfThree(Fabric fabric, String fault, String loop) throws IOException {
        String output =
                Launch.on(fabric, 4).options("--survive").jvmFlags("-Xmx48m").run(LosesOne.class, fault, loop);
        assertEquals(3, output.lines().filter("a team of 3"::equals).count(), output);
    }

    record LosesOne(String fault, String loop) implements RankProgram {
        @Override
        public void run(Communicator world) {
            long[] size = new long[1];
            if (loop.equals("hand")) {
                size[0] = recoverByHand(world, fault);
            } else {
                world.survive(team -> size[0] = count(team, () -> strike(world, fault)));
            }
            System.out.println("a team of " + size[0]);
        }
    }

    @Tag("slow")
    @Test
    void failedRanksAcknowledgesNothing() throws IOException {
        Launch.on(Fabric.TCP, 3).options("--survive").run(Looks.class);
    }

    record Looks() implements RankProgram {
        @Override
        public void run(Communicator world) {
            strike(world, "halt");
            eventually(() -> world.failedRanks().length > 0);
            assertArrayEquals(new int[] {2}, world.failedRanks());
            assertThrows(RankFailedException.class, () -> world.tryProbe(Communicator.ANY_SOURCE, 0));
            assertArrayEquals(new int[] {2}, world.acknowledgeFailures());
            assertArrayEquals(new int[] {2}, world.failedRanks());
            assertTrue(world.agree(true));
        }
    }

    @Tag("slow")
    @Test
    void sigtermToOneRankStopsAllAtTheSameStep() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.MIXED, 3).start(Steps.class)) {
            job.awaitLines("is stepping", 3);
            job.signal(1, "TERM");
            job.awaitLines("has saved", 3);
            job.assertSucceeds();
        }
    }

    record Steps() implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            assertFalse(world.stopRequested());
            System.out.println("is stepping");
            long step = 0;
            for (; !world.stopRequested(); step++) {
                Thread.sleep(5);
            }
            assertEquals(step, world.allReduce(step, Op.MAX));
            assertTrue(world.stopRequested());
            System.out.println("has saved");
        }
    }

    @Test
    void anInterruptEndsADeadlockedJobOfThreads() throws InterruptedException {
        CountDownLatch stuck = new CountDownLatch(3);
        ThreadGroup threads = new ThreadGroup("deadlocked");
        Threads.Running caller = Threads.start(Thread.ofPlatform().daemon().group(threads), () -> {
            assertThrows(
                    OrielException.class,
                    () -> Oriel.runLocal(3, world -> {
                        stuck.countDown();
                        // Too large to be eager, and deaf to interrupts.
                        world.send(next(world), 0, zeros(1 << 20));
                    }));
            assertTrue(Thread.interrupted(), "the flag is kept");
        });
        stuck.await();
        caller.thread().interrupt();
        caller.join();
        caller.thread().join();
        assertEquals(0, threads.activeCount());
    }

    private static int recoverByHand(Communicator world, String fault) {
        Communicator team = world;
        while (true) {
            boolean worked = true;
            try {
                count(team, () -> strike(world, fault));
            } catch (RankFailedException | RankLeftException | RevokedException e) {
                team.revoke();
                worked = false;
            }
            if (team.agree(worked)) {
                return team.size();
            }
            team = team.shrink();
        }
    }

    /** Counts the members through a window, with something in the middle. */
    private static long count(Communicator team, Runnable midway) {
        try (Window window = team.allocate(8)) {
            window.fence();
            midway.run();
            for (int rank = 0; rank < team.size(); rank++) {
                window.accumulate(rank, 0, JAVA_LONG, 1, Op.SUM);
            }
            window.fence();
            return window.local().get(JAVA_LONG, 0);
        }
    }

    private static void strike(Communicator world, String fault) {
        if (world.rank() == last(world)) {
            switch (fault) {
                case "halt" -> Runtime.getRuntime().halt(9);
                case "heap" -> {
                    for (List<long[]> hoard = new ArrayList<>(); ; ) {
                        hoard.add(new long[1000]);
                    }
                }
                default -> throw new ArithmeticException("the program's own");
            }
        }
    }
}
