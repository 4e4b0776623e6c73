package dev.oriel.conformance.failure;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.others;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OutOfResourcesException;
import dev.oriel.RankFailedException;
import dev.oriel.Window;
import dev.oriel.conformance.Command;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A process that runs out of memory, descriptors or heap costs no other rank. */
@Tag(Scale.FULL_SPEED_ONLY)
@Tag("slow")
class ShortageTest {
    private static final String FABRICS = "dev.oriel.conformance.Fabric#selectedForProcesses";

    /** With that limit, G1 also refuses the first allocations after the program has freed its heap. */
    private static final String NO_LIMIT_ON_COLLECTING = "-XX:-UseGCOverheadLimit";

    @ParameterizedTest
    @MethodSource(FABRICS)
    void tooLittleMemoryOrTooFewDescriptorsOnOneRankThrowOnAll(Fabric fabric) throws IOException {
        Launch.on(fabric, 3).run(RunsOut.class);
    }

    record RunsOut() implements RankProgram {
        @Override
        public void run(Communicator world) {
            boolean poor = world.rank() == 1;
            world.connect(everyone(world));
            world.allocate(8).free();
            assertMentions(
                    assertThrows(OutOfResourcesException.class, () -> world.allocate(poor ? 1L << 46 : 8)), "memory");
            if (poor) {
                limitDescriptors(200);
            }
            Deque<Window> windows = allocateUntilRefused(world);
            int made = windows.size();
            windows.forEach(Window::free);
            assertEquals(made, world.allReduce(made, Op.MAX));
            world.barrier();
            try (Window window = world.allocate(8)) {
                window.fence();
                window.put(next(world), 0, JAVA_LONG, 1);
                window.fence();
                assertEquals(1, window.local().get(JAVA_LONG, 0));
            }
        }
    }

    @Tag(Scale.RACY)
    @ParameterizedTest
    @MethodSource(FABRICS)
    void aSendWithoutDescriptorsThrowsAndWorksOnceFilesAreClosed(Fabric fabric) throws IOException {
        Launch.on(fabric, 8).options("--survive").run(SendsWithoutDescriptors.class);
    }

    record SendsWithoutDescriptors() implements RankProgram {
        @Override
        public void run(Communicator world) throws IOException {
            if (world.rank() == 0) {
                limitDescriptors(200);
                Deque<FileInputStream> hoard = new ArrayDeque<>();
                // Before each send, since the JVM's own threads open and close files too.
                List<Refusal> refusals = sendToAll(world, () -> hoardDescriptors(hoard));
                closeAll(hoard);
                assertFalse(refusals.isEmpty(), "no send needed a new link");
                repeat(world, refusals);
            } else {
                world.receive(Communicator.ANY_SOURCE, 0, MemorySegment.NULL);
            }
            assertAllLive(world);
        }
    }

    @ParameterizedTest
    @MethodSource(FABRICS)
    void ranksWhoseWindowsTookAllDescriptorsStillTalk(Fabric fabric) throws IOException {
        Launch.on(fabric, 8).options("--survive").run(SendsAmongWindows.class);
    }

    record SendsAmongWindows() implements RankProgram {
        @Override
        public void run(Communicator world) {
            world.allocate(8).free();
            limitDescriptors(80);
            Deque<Window> windows = allocateUntilRefused(world);
            List<Refusal> refusals = sendToAll(world, () -> {});
            windows.forEach(Window::free);
            world.barrier();
            repeat(world, refusals);
            for (int rank : others(world)) {
                world.receive(rank, 0, MemorySegment.NULL);
            }
            assertAllLive(world);
        }
    }

    @Test
    void aPassingShortageOnFirstContactKillsNoOne() throws IOException {
        Launch.on(Fabric.SHM, 6).run(CallsWithoutDescriptors.class);
    }

    /** Heartbeats link only neighbours, so ranks 1 and 4 have not met. */
    record CallsWithoutDescriptors() implements RankProgram {
        @Override
        public void run(Communicator world) throws Exception {
            if (world.rank() == 1) {
                world.sendAsync(2, 0, MemorySegment.NULL).await();
                limitDescriptors(200);
                Deque<FileInputStream> hoard = new ArrayDeque<>();
                hoardDescriptors(hoard);
                world.sendAsync(4, 0, MemorySegment.NULL).await();
                Thread.sleep(300);
                closeAll(hoard);
            } else if (world.rank() == 2 || world.rank() == 4) {
                assertEquals(
                        1,
                        world.receive(Communicator.ANY_SOURCE, 0, MemorySegment.NULL)
                                .source());
            }
        }
    }

    @ParameterizedTest(allowZeroInvocations = true)
    @MethodSource("dev.oriel.conformance.Fabric#selectedForPairsOfProcesses")
    void aRankWithAFullHeapGoesOnOrLeavesWithItsOwnError(Fabric fabric) throws IOException {
        for (String collector : List.of("Serial", "G1")) {
            String output = Launch.on(fabric, 2)
                    .options("--survive")
                    .jvmFlags("-Xmx32m", "-XX:+Use" + collector + "GC", NO_LIMIT_ON_COLLECTING)
                    .run(FillsItsHeap.class);
            assertTrue(output.contains("rank 0 is well") && output.contains("rank 1 is well"), output);
            assertFalse(output.contains("Exception in thread"), output);
        }
    }

    @ParameterizedTest(allowZeroInvocations = true)
    @MethodSource("dev.oriel.conformance.Fabric#selectedForPairsOfProcesses")
    void aRankLeavesEvenIfTheProgramTakesItsReserveToo(Fabric fabric) throws IOException {
        String output = Launch.on(fabric, 2)
                .options("--survive")
                .jvmFlags("-Xmx32m", "-XX:+UseG1GC", NO_LIMIT_ON_COLLECTING)
                .run(KeepsItsHeapFull.class);
        assertTrue(output.contains("rank 0 is well") && output.contains("rank 1 is well"), output);
    }

    /** The agent has no room for a message, and whatever it frees in order to leave is taken at once. */
    record KeepsItsHeapFull() implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            try (Window window = world.allocate(8)) {
                window.fence();
                if (world.rank() == 0) {
                    while (true) {
                        world.send(1, 0, zeros(200));
                        Thread.sleep(5);
                    }
                }
                try {
                    waitWithAFullHeap(world);
                } catch (OutOfMemoryError e) {
                    world.barrier();
                }
            } catch (RankFailedException e) {
                assertEquals(1, e.rank());
                System.out.println("rank " + world.rank() + " is well");
            }
        }

        private static void waitWithAFullHeap(Communicator world) {
            Object[] hoards = new Object[8];
            for (int i = 0; i < hoards.length; i++) {
                hoards[i] = FillsItsHeap.fillHeap();
            }
            world.barrier();
            Reference.reachabilityFence(hoards);
        }
    }

    record FillsItsHeap() implements RankProgram {
        private static final int ROUNDS = 300;

        @Override
        public void run(Communicator world) {
            MemorySegment ball = pattern(1, 200);
            try {
                if (world.rank() == 0) {
                    for (int round = 0; round < ROUNDS; round++) {
                        world.send(1, 0, ball);
                        MemorySegment back = zeros(200);
                        world.receive(1, 0, back);
                        assertPattern(1, back);
                    }
                } else {
                    returnAll(world, zeros(200));
                }
                world.barrier();
            } catch (RankFailedException e) {
                assertEquals(1, e.rank());
                // A rank without heap may be unable to tell the other why.
                assertMentions(e, world.rank() == 1 ? "it stopped after" : "rank 1");
            }
            System.out.println("rank " + world.rank() + " is well");
        }

        private static void returnAll(Communicator world, MemorySegment ball) {
            Object[][] hoard = new Object[1][];
            int filledAt = 0;
            for (int step = 0; step < 2 * ROUNDS; ) {
                try {
                    // Once before a send, and once before a receive.
                    if ((step == ROUNDS / 2 + 1 || step == ROUNDS) && filledAt < step) {
                        filledAt = step;
                        hoard[0] = fillHeap();
                    }
                    if (step % 2 == 0) {
                        world.receive(0, 0, ball);
                    } else {
                        world.send(0, 0, ball);
                    }
                    hoard[0] = ++step == filledAt + 40 ? null : hoard[0];
                } catch (OutOfMemoryError e) {
                    hoard[0] = null;
                }
            }
        }

        private static Object[] fillHeap() {
            Object[] hoard = null;
            for (int size = 1 << 16; size > 0; ) {
                try {
                    Object[] link = new Object[size];
                    link[0] = hoard;
                    hoard = link;
                } catch (OutOfMemoryError e) {
                    size /= 16;
                }
            }
            return hoard;
        }
    }

    private record Refusal(int rank, OutOfResourcesException cause) {}

    private static List<Refusal> sendToAll(Communicator world, Runnable beforeEach) {
        List<Refusal> refusals = new ArrayList<>();
        for (int rank = 0; rank < world.size(); rank++) {
            beforeEach.run();
            try {
                world.send(rank == world.rank() ? Communicator.NO_RANK : rank, 0, MemorySegment.NULL);
            } catch (OutOfResourcesException e) {
                refusals.add(new Refusal(rank, e));
            }
        }
        return refusals;
    }

    private static void repeat(Communicator world, List<Refusal> refusals) {
        for (Refusal refusal : refusals) {
            assertMentions(refusal.cause(), "rank " + refusal.rank(), "ulimit -n");
            world.send(refusal.rank(), 0, MemorySegment.NULL);
        }
    }

    private static void assertAllLive(Communicator world) {
        assertTrue(world.agree(true));
        assertArrayEquals(new int[0], world.failedRanks());
    }

    /** A library that holds no descriptor for an open window may never run out, which is right too. */
    private static Deque<Window> allocateUntilRefused(Communicator world) {
        Deque<Window> windows = new ArrayDeque<>();
        try {
            while (windows.size() < 300) {
                windows.push(world.allocate(8));
            }
        } catch (OutOfResourcesException refused) {
            assertTrue(refused.getMessage().contains("ulimit -n"), refused::toString);
        }
        return windows;
    }

    private static void hoardDescriptors(Deque<FileInputStream> hoard) {
        try {
            while (true) {
                hoard.push(new FileInputStream("/dev/null"));
            }
        } catch (FileNotFoundException exhausted) {
            // That was the aim.
        }
    }

    private static void closeAll(Deque<FileInputStream> hoard) throws IOException {
        while (!hoard.isEmpty()) {
            hoard.pop().close();
        }
    }

    private static void limitDescriptors(int limit) {
        // The test's own classes may be in a folder, where loading one takes a descriptor.
        var _ = new Refusal(0, null);
        String self = Long.toString(ProcessHandle.current().pid());
        Command.of("prlimit", "--pid", self, "--nofile=" + limit).assertSucceeds();
    }
}
