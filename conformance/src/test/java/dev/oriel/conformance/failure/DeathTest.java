package dev.oriel.conformance.failure;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.Communicator.NO_RANK;
import static dev.oriel.conformance.Checks.assertEventuallyThrows;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Threads.dawdle;
import static dev.oriel.conformance.Threads.inParallel;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.RankFailedException;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.conformance.WindowKind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Ranks that are processes die, fall silent or abort. */
class DeathTest {
    private static final String FABRICS = "dev.oriel.conformance.Fabric#selectedForProcesses";
    private static final String READY = "is ready";
    private static final String RECOVERED = "has recovered";

    @Tag("slow")
    @ParameterizedTest
    @MethodSource(FABRICS)
    void survivorsOfAKillGoOnAmongThemselves(Fabric fabric) throws IOException {
        try (LaunchedJob job = Launch.on(fabric, 4).options("--survive").start(LosesARank.class)) {
            job.awaitLines(READY, 4);
            job.signal(LosesARank.VICTIM, "KILL");
            job.awaitLines(RECOVERED, 3);
            job.assertSucceeds();
        }
    }

    record LosesARank() implements RankProgram {
        static final int VICTIM = 1;

        @Override
        public void run(Communicator world) throws InterruptedException {
            Window window = world.allocate(16);
            Window held = world.allocate(8);
            Window posted = world.allocate(8);
            Window fenced = world.allocate(8);
            if (world.rank() == VICTIM) {
                held.lockExclusive(0);
                held.lockShared(2);
                world.barrier();
                System.out.println(READY);
                Thread.sleep(Long.MAX_VALUE);
            }
            Epoch passive = window.lockAll();
            world.barrier();
            List<Executable> waits = List.of(
                    world::barrier,
                    fenced::fence,
                    () -> world.receive(VICTIM, 0, zeros(8)),
                    () -> world.probe(ANY_SOURCE, 0),
                    () -> world.send(VICTIM, 0, zeros(1 << 20)),
                    () -> posted.exchange(VICTIM).close(),
                    () -> held.lockShared(0),
                    () -> window.awaitSignal(0, 1, VICTIM),
                    () -> window.awaitSignal(0, 1));
            Threads.Running pending = Threads.start(
                    () -> inParallel(Thread.ofVirtual(), waits.size(), i -> assertNamesTheVictim(waits.get(i))));
            dawdle();
            System.out.println(READY);
            pending.join();

            waits.forEach(LosesARank::assertNamesTheVictim);
            assertNamesTheVictim(() -> window.fetchAndOp(VICTIM, 0, JAVA_LONG, 1, Op.SUM));
            assertNamesTheVictim(() -> window.get(VICTIM, 0, JAVA_LONG));
            assertNamesTheVictim(() -> held.lockExclusive(2));
            assertNamesTheVictim(() -> world.allocate(8));
            assertNamesTheVictim(window::flushAll);
            assertNamesTheVictim(posted::lockAll);
            assertTrue(world.agree(true));
            assertArrayEquals(new int[] {VICTIM}, world.acknowledgeFailures());

            goOnInTheOldWindows(world, window, posted);
            assertNamesTheVictim(fenced::free);
            assertFalse(world.agree(world.rank() != 3));
            passive.close();
            goOnInANewCommunicator(world);
            System.out.println(RECOVERED);
        }

        private static void goOnInTheOldWindows(Communicator world, Window locked, Window idle) {
            int[] survivors = {0, 2, 3};
            for (int rank : survivors) {
                locked.accumulate(rank, 8, JAVA_LONG, 1, Op.SUM);
                locked.signal(rank, 1);
                world.send(rank, 5, longs(1));
            }
            locked.flushAll();
            locked.awaitSignal(1, 3);
            assertEquals(3, locked.local().get(JAVA_LONG, 8));
            for (int _ : survivors) {
                assertNotEquals(VICTIM, world.receive(ANY_SOURCE, 5, zeros(8)).source());
            }
            idle.lockAll().close();
            try (var _ = idle.exchange(survivors)) {
                idle.accumulate(0, 0, JAVA_LONG, 1, Op.SUM);
            }
            assertLongs(idle.local(), world.rank() == 0 ? 3 : 0);
        }

        private static void goOnInANewCommunicator(Communicator world) {
            try (Communicator survivors = world.shrink()) {
                assertArrayEquals(
                        new int[] {0, NO_RANK, 1, 2},
                        IntStream.range(0, 4)
                                .map(rank -> world.rankIn(survivors, rank))
                                .toArray());
                WindowKind.forEach(survivors, 8, opened -> {
                    opened.window().fence();
                    opened.window().put(next(survivors), opened.base(next(survivors)), JAVA_LONG, survivors.rank());
                    opened.window().fence();
                    assertLongs(opened.local(), previous(survivors));
                });
            }
        }

        private static void assertNamesTheVictim(Executable call) {
            assertEquals(VICTIM, assertThrows(RankFailedException.class, call).rank());
        }
    }

    /** Rank 0 revokes a communicator with its last breath, which must still reach the others. */
    @Tag("slow")
    @Tag(Scale.ESSENTIAL)
    @ParameterizedTest
    @MethodSource(FABRICS)
    void aRankExitsInALoopOfReductionsAndTheRestShrink(Fabric fabric) throws IOException {
        try (LaunchedJob job = Launch.on(fabric, 4).options("--survive").start(ExitsMidway.class)) {
            job.awaitLines(RECOVERED, 3);
            job.assertSucceeds();
        }
    }

    record ExitsMidway() implements RankProgram {
        @Override
        public void run(Communicator world) {
            Communicator lastBreath = world.duplicate();
            OrielException thrown = assertThrows(OrielException.class, () -> {
                for (int round = 0; ; round++) {
                    if (round == 20 && world.rank() == 0) {
                        lastBreath.revoke();
                        Runtime.getRuntime().halt(3);
                    }
                    assertEquals(4, world.allReduce(1, Op.SUM));
                }
            });
            assertTrue(thrown instanceof RankFailedException || thrown instanceof RevokedException, thrown::toString);
            world.revoke();
            try (Communicator survivors = world.shrink()) {
                assertEquals(world.rank() - 1, survivors.rank());
                assertEquals(3, survivors.allReduce(1, Op.SUM));
                eventually(lastBreath::isRevoked);
                survivors.barrier();
            }
            System.out.println(RECOVERED);
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource(FABRICS)
    void anEndedProcessIsKnownToAllWithinASecond(Fabric fabric) throws IOException {
        try (LaunchedJob job = Launch.on(fabric, 4).options("--survive").start(Watches.class)) {
            job.awaitLines(READY, 4);
            ProcessHandle victim = ProcessHandle.of(job.pidOf(2)).orElseThrow();
            long killed = System.nanoTime();
            victim.destroyForcibly();
            for (String line : job.awaitLines("noticed at ", 3)) {
                Duration delay = Duration.ofNanos(Long.parseLong(line.replaceAll("\\D", "")) - killed);
                assertTrue(delay.compareTo(Scale.up(Duration.ofSeconds(1))) < 0, delay + " after the kill");
            }
            job.assertSucceeds();
        }
    }

    /** Makes no call that needs the victim. On Linux, all processes read the same {@code nanoTime}. */
    record Watches() implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            world.barrier();
            int failed = world.failedRanks().length;
            System.out.println(READY);
            for (; failed == 0; failed = world.failedRanks().length) {
                Thread.sleep(5);
            }
            long now = System.nanoTime();
            System.out.println("noticed at " + now);
            assertTrue(world.agree(true));
        }
    }

    /** The failure timeout is as long as the test's deadline, so only prompt detection passes. */
    @Tag("slow")
    @ParameterizedTest
    @MethodSource(FABRICS)
    void survivorsThatJustCloseExitPromptly(Fabric fabric) throws IOException {
        try (LaunchedJob job = Launch.on(fabric, 4).options("--survive").start(Fences.class)) {
            job.awaitLines(READY, 4);
            job.signal(3, "KILL");
            job.awaitLines("lost rank 3", 3);
            job.assertSucceeds();
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource(FABRICS)
    void aSilentRankIsDeadAfterTheTimeoutButAPausedOneIsNot(Fabric fabric) throws Exception {
        Duration timeout = Scale.up(Duration.ofSeconds(3));
        Launch launch = Launch.on(fabric, 3)
                .options("--survive")
                .jvmFlags("-Doriel.failure-timeout=" + timeout.toSeconds() + "s");
        try (LaunchedJob job = launch.start(Fences.class)) {
            job.awaitLines(READY, 3);
            job.signal(2, "STOP");
            Thread.sleep(timeout.dividedBy(5));
            job.signal(2, "CONT");
            job.signal(1, "STOP");
            long stopped = System.nanoTime();
            job.awaitLines("lost rank 1", 2);
            assertTrue(System.nanoTime() - stopped > timeout.toNanos() / 2, job::output);
            job.assertSucceeds();
        }
    }

    @Test
    void withoutSurviveADeathEndsTheJob() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.TCP, 2).start(Fences.class)) {
            job.awaitLines(READY, 2);
            job.signal(0, "KILL");
            assertEquals(128 + 9, job.awaitExit(), job::output);
        }
    }

    /** Gets and fences until a rank dies. The barrier-free end shows that closing waits for no dead rank. */
    record Fences() implements RankProgram {
        @Override
        public void run(Communicator world) {
            try (Window window = world.allocate(8)) {
                window.fence();
                System.out.println(READY);
                MemorySegment got = zeros(8);
                assertEventuallyThrows(RankFailedException.class, () -> {
                    window.get(next(world), 0, got);
                    window.fence();
                });
                System.out.println("lost rank " + world.acknowledgeFailures()[0]);
            }
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource(FABRICS)
    void anAbortEndsEveryRankWithItsStatusEvenUnderSurvive(Fabric fabric) throws IOException {
        try (LaunchedJob job = Launch.on(fabric, 3).options("--survive").start(Aborts.class)) {
            assertEquals(42, job.awaitExit(), job::output);
            for (int rank = 0; rank < 3; rank++) {
                assertEquals(Optional.empty(), ProcessHandle.of(job.pidOf(rank)));
            }
        }
    }

    record Aborts() implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            Communicator alone = world.split(world.rank(), 0);
            if (world.rank() == 2) {
                alone.abort(42);
            }
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}
