package dev.oriel.conformance.failure;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A rank that computes or collects garbage goes on serving where it can, and is never declared dead. */
@Tag(Scale.FULL_SPEED_ONLY)
@Tag("slow")
class AliveTest {
    private static final String NO_SAFEPOINTS_IN_LOOPS = "-XX:-UseCountedLoopSafepoints";
    private static final Duration LOOP = Duration.ofSeconds(2);
    private static final Duration HEAD_START = Duration.ofMillis(200);

    /** Only the loop is compiled, and at once, so that it is sure to be optimised when it matters. */
    private static Launch looping(Fabric fabric, int ranks) {
        return Launch.on(fabric, ranks)
                .optimised()
                .jvmFlags(
                        "-XX:+UseSerialGC",
                        "-Xbatch",
                        "-XX:CompileCommand=compileonly," + AliveTest.class.getName() + "::spin");
    }

    @Test
    void underTheCommandsFlagsALoopDoesNotHoldUpACollection() throws IOException {
        looping(Fabric.SHM, 1).run(CollectsDuringALoop.class);
    }

    record CollectsDuringALoop() implements RankProgram {
        @Override
        public void run(Communicator world) throws Exception {
            warmUp();
            Duration pause = collectDuringALoop(LOOP);
            assertTrue(pause.compareTo(LOOP.dividedBy(2)) < 0, pause::toString);
        }
    }

    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selectedForPairsOfProcesses")
    void aRankInALoopWithoutSafepointsServesWhileItsWindowIsReleased(Fabric fabric) throws IOException {
        looping(fabric, 2).jvmFlags(NO_SAFEPOINTS_IN_LOOPS).run(ClosesFirstAndLoops.class);
    }

    record ClosesFirstAndLoops() implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            warmUp();
            try (Window served = world.expose(Arena.ofAuto().allocateFrom(JAVA_LONG, 7));
                    var _ = served.lockAll()) {
                Window closed = world.allocate(8);
                assertEquals(7, served.get(0, 0, JAVA_LONG));
                System.gc();
                world.barrier();
                if (world.rank() == 0) {
                    closed.close();
                    spin(LOOP.toNanos());
                } else {
                    long start = System.nanoTime();
                    Thread.sleep(HEAD_START);
                    closed.close();
                    Thread.sleep(HEAD_START);
                    assertEquals(7, served.get(0, 0, JAVA_LONG));
                    assertTrue(
                            System.nanoTime() - start < LOOP.minus(HEAD_START).toNanos(), "served only after the loop");
                }
                world.barrier();
            }
        }
    }

    /** Among five ranks, some have no link yet to the two that pause. On a mixed fabric those two are a whole host. */
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selectedForProcesses")
    void ranksWhoseJvmsPauseForLongerThanAnyTimeoutLive(Fabric fabric) throws IOException {
        looping(fabric, 5)
                .jvmFlags(NO_SAFEPOINTS_IN_LOOPS, "-Doriel.failure-timeout=2s", "-Doriel.connect-timeout=2s")
                .run(Pauses.class);
    }

    record Pauses() implements RankProgram {
        private static final Duration PAUSE = Duration.ofMillis(3500);

        @Override
        public void run(Communicator world) throws Exception {
            if (world.rank() < 2) {
                warmUp();
                world.send(world.rank() == 0 ? 4 : 2, 0, MemorySegment.NULL);
                Duration pause = collectDuringALoop(PAUSE);
                assertTrue(pause.compareTo(PAUSE.minusSeconds(1)) > 0, () -> "the JVM paused only for " + pause);
            } else if (world.rank() != 3) {
                world.receive(world.rank() == 4 ? 0 : 1, 0, MemorySegment.NULL);
                Thread.sleep(HEAD_START.multipliedBy(2));
                world.connect(0, 1);
            }
            assertEquals(5, world.allReduce(1, Op.SUM));
            assertEquals(0, world.failedRanks().length);
        }
    }

    /**
     * Returns how long after the head start the collection was over. The clock starts before the loop, because a
     * collection that the JVM begins by itself during the head start holds up the thread as well.
     */
    private static Duration collectDuringALoop(Duration time) throws Exception {
        long due = System.nanoTime() + HEAD_START.toNanos();
        FutureTask<Duration> collection = new FutureTask<>(() -> {
            Thread.sleep(HEAD_START);
            System.gc();
            return Duration.ofNanos(System.nanoTime() - due);
        });
        Thread.ofPlatform().start(collection);
        spin(time.toNanos());
        return collection.get();
    }

    private static void warmUp() {
        for (int i = 0; i < 20_000; i++) {
            spin(2000);
        }
    }

    /** A counted loop. The clock is read without a safepoint. */
    private static void spin(long nanos) {
        long end = System.nanoTime() + nanos;
        for (int i = 0; i < Integer.MAX_VALUE; i++) {
            if (System.nanoTime() - end > 0) {
                return;
            }
        }
    }
}
