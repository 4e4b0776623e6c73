package dev.oriel.conformance.check;

import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.Request;
import dev.oriel.Settings;
import dev.oriel.Window;
import dev.oriel.conformance.Command;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs of processes, whose own loads and stores the checker sees, and whose warnings are on their standard error. */
@Tag(Scale.FULL_SPEED_ONLY)
class RewrittenProgramTest {
    /** In the one that is missed, one origin sums floats and ints in one place. Oriel applies those in order. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"SHM", "TCP"})
    void allButOneOfRmaRaceBenchGetTheirVerdict(String fabric) throws URISyntaxException {
        Path library = agent();
        Command.Result result = Command.java(RaceBench.class.getName(), fabric)
                .with("JAVA_TOOL_OPTIONS", "\"-javaagent:" + library + "\"")
                .run();
        assertEquals(List.of("missed: atomic 7", "102 of 103"), result.out(), result.err());
    }

    @Tag("slow")
    @Test
    void withoutTheAgentTheCheckSaysWhatItMissesAndHowToAddIt() throws URISyntaxException {
        String flag = "-javaagent:" + agent();
        Command.Result without = Command.java(RacesLocally.class.getName()).run();
        assertTrue(without.err().contains("loads and stores that are not watched"), without::toString);
        assertTrue(without.err().contains("Start java with " + flag + ","), without::toString);

        Command.Result with = Command.java(RacesLocally.class.getName())
                .with("JAVA_TOOL_OPTIONS", '"' + flag + '"')
                .run();
        assertNotEquals(0, with.status());
        assertTrue(with.err().contains("found a race") && !with.err().contains("not watched"), with::toString);
    }

    /** The manual's race, as a unit test runs it. */
    record RacesLocally() {
        static void main() {
            Oriel.runLocal(2, Settings.defaults().with("check", "true"), world -> {
                try (Window window = world.allocate(8);
                        var _ = window.lockAll()) {
                    window.put(next(world), 0, JAVA_LONG, 1);
                    world.barrier();
                    window.local().get(JAVA_LONG, 0);
                }
            });
        }
    }

    private static Path agent() throws URISyntaxException {
        Path library = Path.of(Communicator.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        assumeTrue(Files.isRegularFile(library), "only a jar can be an agent; run mvn package");
        return library;
    }

    @Tag("slow")
    @Test
    void eachMistakeIsNamedWithItsCure() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.SHM, 2).options("--check").start(Blunders.class)) {
            assertNotEquals(0, job.awaitExit());
            for (String expected : List.of(
                    "a put by rank 0 at .*\\s+a load by rank 1 at .*\\s+Nothing completes the first before the second: flush",
                    "a get at .* still writes them\\s+a load at .* reads them",
                    "updateGhostsAsync at .* still writes them\\s+a load at .* reads them",
                    "a store by rank [01] at .*\\s+a store by rank [01] at ",
                    "warns of a cycle of 2 in which each rank sends before it receives")) {
                assertTrue(
                        Pattern.compile(expected).matcher(job.output()).find(), () -> expected + " in " + job.output());
            }
        }
    }

    record Blunders() implements RankProgram {
        @Override
        public void run(Communicator world) {
            world.send(next(world), 0, longs(1));
            world.receive(next(world), 0, longs(0));

            try (GlobalArray array =
                    GlobalArray.of(JAVA_LONG, 4).ghosts(1).periodic(0).create(world)) {
                Request update = array.updateGhostsAsync();
                array.local().getAtIndex(JAVA_LONG, 0);
                update.await();
            }
            try (Window window = world.allocate(24);
                    var _ = window.lockAll()) {
                window.put(world.rank() == 0 ? 1 : Communicator.NO_RANK, 0, JAVA_LONG, 1);
                world.barrier();
                window.sync();
                window.local().get(JAVA_LONG, 0);
                MemorySegment fetched = longs(0);
                window.get(next(world), 8, fetched);
                fetched.get(JAVA_LONG, 0);
                window.segmentOf(0).orElseThrow().asSlice(16).fill((byte) 1);
                world.barrier();
            }
        }
    }

    @Tag("slow")
    @Test
    void linesThatScatterAreNamedTogetherAndKeepTheirGaps() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.SHM, 2).options("--check").start(Scatters.class)) {
            assertNotEquals(0, job.awaitExit());
            String race = "Rank 0 found a race on bytes 96000 to 96007 ";
            assertEquals(
                    List.of(race),
                    Pattern.compile("Rank . found a race on bytes \\d+ to \\d+ ")
                            .matcher(job.output())
                            .results()
                            .map(MatchResult::group)
                            .distinct()
                            .toList());
            assertTrue(
                    Pattern.compile("a store by rank 0 at \\S+ or \\S+")
                            .matcher(job.output())
                            .find(),
                    job.output());
        }
    }

    record Scatters() implements RankProgram {
        @Override
        public void run(Communicator world) {
            try (Window window = world.allocate(24 * 5000);
                    var _ = window.lockAll()) {
                if (world.rank() == 0) {
                    for (long at = 0; at < window.local().byteSize(); at += 24) {
                        window.local().set(JAVA_LONG, at, 1);
                        window.local().set(JAVA_LONG, at + 8, 2);
                    }
                } else {
                    window.put(0, 24 * 4000 + 16, JAVA_LONG, 3);
                    window.put(0, 24 * 4000, JAVA_LONG, 4);
                }
            }
        }
    }

    @Tag("slow")
    @Test
    void flagsThatArePolledAndSendsThatHaveAnOrderRaiseNothing() throws IOException {
        String output = Launch.on(Fabric.SHM, 3).options("--check").run(Careful.class);
        assertFalse(output.contains("found") || output.contains("warns"), output);
    }

    record Careful() implements RankProgram {
        private static final VarHandle FLAG = JAVA_LONG.varHandle();

        @Override
        public void run(Communicator world) {
            // A ring in which one rank receives first.
            if (world.rank() == 0) {
                hear(world, previous(world));
            }
            tell(world, next(world));
            if (world.rank() > 0) {
                hear(world, previous(world));
            }
            try (Window window = world.allocate(64);
                    var _ = window.lockAll()) {
                MemorySegment own = window.local();
                window.put(next(world), 8, longs(1, 2));
                window.flush(next(world));
                window.put(next(world), 0, JAVA_LONG, 1);
                while (own.get(JAVA_LONG, 0) == 0) {
                    window.sync();
                }
                assertEquals(3, own.get(JAVA_LONG, 8) + own.get(JAVA_LONG, 16));
                own.set(JAVA_LONG, 0, 0);

                MemorySegment theirs = window.segmentOf(next(world)).orElseThrow();
                theirs.set(JAVA_LONG, 32, 5);
                FLAG.setRelease(theirs, 24L, 1L);
                while ((long) FLAG.getAcquire(own, 24L) == 0) {
                    Thread.onSpinWait();
                }
                assertEquals(5, own.get(JAVA_LONG, 32));

                theirs.set(JAVA_LONG, 48, 6);
                window.sync();
                theirs.set(JAVA_LONG, 40, 1);
                while (own.get(JAVA_LONG, 40) == 0) {
                    window.sync();
                }
                assertEquals(6, own.toArray(JAVA_LONG)[6]);
                world.barrier();
            }
        }
    }

    @Tag("slow")
    @Test
    void aLongRunNeedsNoMoreHeapThanAShortOne() throws IOException {
        Launch.on(Fabric.SHM, 2).options("--check").jvmFlags("-Xmx12m").run(GoesOn.class);
    }

    /** Keeping anything of each step would take several times the heap. */
    record GoesOn() implements RankProgram {
        @Override
        public void run(Communicator world) {
            try (GlobalArray array = GlobalArray.of(JAVA_LONG, 8, 8).ghosts(1).create(world);
                    Window window = world.allocate(8);
                    var _ = window.lockAll()) {
                MemorySegment sent = longs(1);
                MemorySegment received = longs(0);
                for (int step = 0; step < 10_000; step++) {
                    array.local().setAtIndex(JAVA_LONG, 11, step);
                    array.updateGhosts();
                    window.fetchAndOp(0, 0, JAVA_LONG, 1, Op.SUM);
                    world.sendReceive(next(world), sent, next(world), received, step);
                }
                assertEquals(10_000 - 1, world.allReduce(array.local().getAtIndex(JAVA_LONG, 11), Op.MIN));
            }
        }
    }
}
