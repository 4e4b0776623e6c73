package dev.oriel.conformance.profile;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Window;
import dev.oriel.conformance.Checks;
import dev.oriel.conformance.Command;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag(Scale.FULL_SPEED_ONLY)
class ProfileTest {
    @TempDir
    Path temporary;

    @Tag("slow")
    @Test
    void anImbalanceLeadsTheTableAndNamesTheRankThatIsWaitedFor() throws IOException {
        Path folder = temporary.resolve("a \"new\" $folder");
        String output = Launch.on(Fabric.TCP, 3)
                .options("--profile", folder.toString(), "--check")
                .run(Lopsided.class);
        List<String> table = output.lines()
                .dropWhile(line -> !line.contains("3 ranks ran for"))
                .toList();
        assertTrue(table.get(2).matches(" +ProfileTest.java:\\d+ +barrier +9 +- .* rank 1"), output);
        assertTrue(table.stream().anyMatch(line -> line.matches(".* receive +2 +16 B .* rank 1")), output);
        assertTrue(table.stream().anyMatch(line -> line.matches(".* updateGhosts: put +4 .*")), output);
        assertEquals(List.of("profile.html", "trace.json"), filesIn(folder));
        // Rank 1 sent 8 bytes to each, with 16 of ghosts, and rank 2 fetched 1,000 from it.
        assertTrue(Files.readString(folder.resolve("profile.html")).contains("],[24,0,1024],["));

        // No rank leaves a barrier before the last has entered it.
        List<JsonObject> barriers = eventsIn(folder)
                .filter(event -> event.get("name").getAsString().equals("barrier"))
                .toList();
        assertEquals(9, barriers.size());
        for (int round = 0; round < 3; round++) {
            List<JsonObject> ranks = List.of(barriers.get(round), barriers.get(3 + round), barriers.get(6 + round));
            double lastStart = ranks.stream()
                    .mapToDouble(event -> event.get("ts").getAsDouble())
                    .max()
                    .orElseThrow();
            assertTrue(ranks.stream()
                    .allMatch(event ->
                            event.get("ts").getAsDouble() + event.get("dur").getAsDouble() >= lastStart));
        }
    }

    record Lopsided() implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            try (GlobalArray array =
                            GlobalArray.of(JAVA_LONG, 6, 2).grid(3, 1).ghosts(1).create(world);
                    Window window = world.allocate(1000)) {
                array.updateGhosts();
                window.fence();
                window.get(world.rank() == 2 ? 1 : Communicator.NO_RANK, 0, MemorySegment.ofArray(new byte[1000]));
                window.fence();
            }
            for (int round = 0; round < 3; round++) {
                Thread.sleep(world.rank() == 1 ? 700 : 0);
                world.barrier();
            }
            if (world.rank() == 1) {
                Thread.sleep(100);
                world.send(0, 0, longs(1));
                world.send(2, 0, longs(1));
            } else {
                world.receive(Communicator.ANY_SOURCE, 0, longs(0));
            }
        }
    }

    @Tag("slow")
    @Test
    void aJobThatLosesARankLeavesWhatItHasWithTheCallsThatHang() throws IOException {
        try (LaunchedJob job = Launch.on(Fabric.SHM, 3)
                .options("--profile", temporary.toString())
                .start(Hangs.class)) {
            job.awaitLines("ready", 3);
            Checks.eventually(() -> IntStream.range(0, 3)
                    .allMatch(rank -> Files.exists(temporary.resolve("rank-" + rank + ".profile"))));
            Command.Result soFar =
                    Command.oriel("profile", temporary.toString()).run();
            assertTrue(soFar.out().getFirst().contains("3 of them did not close"), soFar::toString);
            job.signal(0, "KILL");
            assertNotEquals(0, job.awaitExit());
            assertEquals(
                    1,
                    job.output()
                            .lines()
                            .filter(line -> line.contains("3 ranks ran for"))
                            .count(),
                    job.output());
            assertTrue(job.output().matches("(?s).*ProfileTest.java:\\d+ +receive .*"), job.output());
            assertEquals(
                    3,
                    eventsIn(temporary)
                            .map(event -> event.get("pid"))
                            .distinct()
                            .count());
        }
    }

    record Hangs() implements RankProgram {
        @Override
        public void run(Communicator world) {
            world.barrier();
            System.out.println("ready");
            world.receive(next(world), 0, longs(0));
        }
    }

    @Tag("slow")
    @Test
    void theTraceKeepsTheLongestCallsWithinItsBound() throws IOException {
        Job.on(Fabric.SHM, 1).with("profile", temporary.toString()).run(world -> {
            for (int i = 0; i < 210_000; i++) {
                world.barrier();
            }
            assertThrows(
                    OrielTimeoutException.class,
                    () -> world.receiveAsync(0, 0, longs(0)).await(Duration.ofMillis(50)));
        });
        assertTrue(Files.size(temporary.resolve("trace.json")) < 30_000_000);
        try (Stream<String> lines = Files.lines(temporary.resolve("trace.json"))) {
            // With the close of the world.
            assertEquals(200_001, lines.filter(line -> line.contains("\"X\"")).count());
        }
        assertTrue(Files.readString(temporary.resolve("trace.json")).contains("await of receiveAsync"));
        assertTrue(Files.readString(temporary.resolve("profile.html")).contains("<td>210000</td>"));
    }

    @Test
    void threadsThatWaitTogetherCountOnce() throws IOException {
        Job.on(Fabric.SHM, 1).with("profile", temporary.toString()).run(world -> {
            Thread.sleep(400);
            List<Threads.Running> waiters = IntStream.range(0, 8)
                    .mapToObj(tag -> Threads.start(() -> world.receive(0, tag, longs(0))))
                    .toList();
            Thread.sleep(400);
            IntStream.range(0, 8).forEach(tag -> world.send(0, tag, longs(1)));
            waiters.forEach(Threads.Running::join);
        });
        String page = Files.readString(temporary.resolve("profile.html"));
        Matcher headline = Pattern.compile("(\\d+)% of that in Oriel. In that time a rank had (\\S+) threads")
                .matcher(page);
        assertTrue(headline.find(), page);
        int share = Integer.parseInt(headline.group(1));
        double threads = Double.parseDouble(headline.group(2));
        assertTrue(share > 0 && share < 100 && threads > 1 && threads <= 9, headline::group);
    }

    @Tag("slow")
    @Test
    void namesFromTheProgramStayText() throws IOException {
        String name = "<img src=x onerror=\"go()\"> & ${rows} \\.java";
        Path source = Files.writeString(
                temporary.resolve(name),
                "class Odd { void main() { try (var world = dev.oriel.Oriel.join()) { world.barrier(); } } }");
        Command.Result result = Command.oriel("exec", source.toString())
                .with("ORIEL_PROFILE", " " + temporary + " ")
                .run();
        assertTrue(result.err().contains(name + ":1"), result::toString);
        assertTrue(Files.readString(temporary.resolve("profile.html"))
                .contains("<td>&lt;img src=x onerror=\"go()\"&gt; &amp; ${rows} \\.java:1</td>"));
        assertEquals(
                List.of(name + ":1"),
                eventsIn(temporary)
                        .map(event -> event.getAsJsonObject("args").get("line").getAsString())
                        .distinct()
                        .toList());
    }

    @Test
    void aFolderThatCannotBeMadeIsRefusedWithTheCure() throws IOException {
        String file = Files.createFile(temporary.resolve("file")).toString();
        assertMentions(
                assertThrows(
                        OrielException.class,
                        () -> Job.on(Fabric.SHM, 2).with("profile", file).run(_ -> {})),
                "cannot write a profile to the folder " + file,
                "Name a folder");
    }

    private static Stream<JsonObject> eventsIn(Path folder) throws IOException {
        return JsonParser.parseString(Files.readString(folder.resolve("trace.json")))
                .getAsJsonObject()
                .getAsJsonArray("traceEvents")
                .asList()
                .stream()
                .map(JsonElement::getAsJsonObject)
                .filter(event -> event.get("ph").getAsString().equals("X"));
    }

    private static List<String> filesIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString()).sorted().toList();
        }
    }
}
