package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.conformance.Command.Result;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the launcher says and does when ranks are lost. scripts/checks/launchers has the other launchers. */
@Tag(Scale.FULL_SPEED_ONLY)
class LossTest {
    private static final String READY = "is ready";

    private static List<String> launchersLines(Result run) {
        return run.err().lines().filter(line -> line.startsWith("oriel: ")).toList();
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void aSilentRankIsEndedAndNamedOnceWithTheCause(Fabric fabric) throws IOException {
        Launch launch = Launch.on(fabric, 3).options("--survive").jvmFlags("-Doriel.failure-timeout=3s");
        try (LaunchedJob job = launch.start(OutlivesOne.class)) {
            job.awaitLines(READY, 3);
            job.signal(1, "STOP");
            assertSucceedsAndNames(job, "rank 1 is lost: .*silent.*");
        }
    }

    @Tag("slow")
    @Test
    void aKilledRankIsNamedOnceByItsSignal() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.TCP, 3).options("--survive").start(OutlivesOne.class)) {
            job.awaitLines(READY, 3);
            job.signal(2, "KILL");
            assertSucceedsAndNames(job, "rank 2 ended with status 137 \\(signal 9\\).*");
        }
    }

    @Tag("slow")
    @Test
    void aRankThatVanishesWithStatusZeroIsNamedToo() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.TCP, 2).start(Vanishes.class)) {
            Result run = job.awaitResult();
            assertEquals(0, run.status(), run::toString);
            assertTrue(run.err().contains("oriel: rank 1 exited with status 0 without closing its world"), run.err());
        }
    }

    /** Closing its world, the rank waits a second for the others. They may finish within it, or later. */
    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"SHM, 0", "TCP, 2000"})
    void aRankThatThrowsInsideSurviveIsNamedWithItsExceptionAndTheJobSucceeds(Fabric fabric, String millis)
            throws IOException {
        try (LaunchedJob job = Launch.on(fabric, 3).options("--survive").start(ThrowsInsideSurvive.class, millis, "")) {
            assertSucceedsAndNames(job, "rank 1 .*java.lang.ArithmeticException: no root.*");
        }
    }

    @Test
    void aRankThatIsLeftBehindIsNamedEvenIfItCatchesItsException() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.SHM, 2).start(ThrowsInsideSurvive.class, "0", "catch")) {
            assertSucceedsAndNames(job, "rank 1 is lost: it left a communicator.*");
        }
    }

    @Tag("slow")
    @Test
    void aFailureAfterSurviveStillFailsTheJob() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.SHM, 1).options("--survive").start(FailsAfterwards.class)) {
            Result run = job.awaitResult();
            assertEquals(1, run.status(), run::toString);
            assertEquals(
                    List.of("oriel: rank 0 exited with status 1 (java.lang.ArithmeticException: wrong sum)"),
                    launchersLines(run));
        }
    }

    private static void assertSucceedsAndNames(LaunchedJob job, String pattern) {
        Result run = job.awaitResult();
        assertEquals(0, run.status(), run::toString);
        assertLinesMatch(List.of("oriel: " + pattern), launchersLines(run), run.err());
    }

    record ThrowsInsideSurvive(String millis, String handling) implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            try {
                world.survive(team -> {
                    if (world.rank() == 1) {
                        throw new ArithmeticException("no root");
                    }
                    team.barrier();
                });
                Thread.sleep(Long.parseLong(millis));
            } catch (ArithmeticException e) {
                if (!handling.equals("catch")) {
                    throw e;
                }
            }
        }
    }

    record FailsAfterwards() implements RankProgram {
        @Override
        public void run(Communicator world) {
            world.survive(Communicator::barrier);
            throw new ArithmeticException("wrong sum");
        }
    }

    record OutlivesOne() implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            world.agree(true);
            System.out.println(READY);
            awaitALoss(world);
        }
    }

    record Vanishes() implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            world.agree(true);
            if (world.rank() == 1) {
                Runtime.getRuntime().halt(0);
            }
            awaitALoss(world);
        }
    }

    private static void awaitALoss(Communicator world) throws InterruptedException {
        while (world.acknowledgeFailures().length == 0) {
            Thread.sleep(10);
        }
    }
}
