package dev.oriel.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.oriel.Oriel;
import dev.oriel.Settings;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** Every case checks its own data, so a run that ends has moved it correctly. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class BenchCommandTest {
    @TempDir
    Path folder;

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void everyCaseRuns(String transport) {
        String output = run(2, transport, "all", "--sizes", "32k");
        for (Benchmark benchmark : Catalog.select("all").cases()) {
            assertTrue(output.contains("\n" + benchmark.name()), benchmark.name());
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "flush-local, dynamic",
        "lock, expose",
        "lock-shared, allocate",
        "Lock_All, allocate",
        "fence, dynamic",
        "pscw, long-atomics"
    })
    void oneSidedCasesFollowTheChosenSyncAndWindow(String sync, String window) {
        String output = run(
                2,
                "auto",
                "put-latency",
                "get-bandwidth",
                "one-sided",
                "--sizes",
                "64",
                "--sync",
                sync,
                "--window",
                window);
        assertTrue(
                output.contains("sync " + sync.toLowerCase(Locale.ROOT).replace('_', '-') + ", window " + window),
                output);
    }

    @Test
    void onlyCollectiveCasesUseMoreThanTwoRanks() {
        String output = run(3, "auto", "put8", "counter", "allreduce8");
        assertTrue(output.matches("(?s).*2 ranks.*put8.*3 ranks.*counter.*3 ranks.*allreduce8.*"), output);
    }

    @Tag("slow")
    @Test
    void casesRunAfterPollution() {
        assertTrue(run(2, "auto", "put8", "--polluted").contains("polluted JIT profiles"));
    }

    @Tag("slow")
    @Test
    void theFilesHoldEveryRow() throws IOException {
        Path csv = folder.resolve("a.csv");
        Path json = folder.resolve("a.json");
        Path chart = folder.resolve("a.png");
        run(
                2,
                "shm",
                "put-latency",
                "put-bandwidth",
                "fadd",
                "--sizes",
                "8..32,1KiB",
                "--csv=" + csv,
                "--json=" + json,
                "--chart=" + chart);

        List<String> lines = Files.readAllLines(csv);
        assertEquals(
                List.of("bytes", "8", "16", "32", "1024", "8", "16", "32", "1024", "8"),
                lines.stream().map(line -> line.split(",", -1)[1]).toList());
        JsonObject first = JsonParser.parseString(Files.readString(json))
                .getAsJsonObject()
                .getAsJsonArray("results")
                .get(0)
                .getAsJsonObject();
        assertEquals(lines.getFirst(), String.join(",", first.keySet()));
        assertEquals(lines.get(1).split(",", -1)[2], first.get("median_ns").getAsString());
        assertTrue(first.get("p99_ns").getAsDouble() >= first.get("median_ns").getAsDouble());
        assertTrue(first.get("floor_ns").getAsDouble() > 0);
        assertEquals(3 * 480, ImageIO.read(chart.toFile()).getHeight());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            put9 | --list names them
            --sizes=12 | multiple of 8
            --sizes=0 | multiple of 8
            --sizes=1k..8 | rising range
            --sizes=2g | at most
            --sync=barrier | flush, flush-local
            --window=heap | allocate, long-atomics
            --time=soon | a time such as
            --warmup=2h | at most an hour
            """)
    void aBadArgumentSaysWhatIsExpected(String argument, String cure) {
        String message = assertThrows(CommandLine.ParameterException.class, () -> parse(argument))
                .getMessage();
        assertTrue(message.contains(cure), message);
    }

    @Test
    void aRampTimesOneCaseFromItsFirstStep() throws IOException {
        Path csv = folder.resolve("ramp.csv");
        String output = run(2, "auto", "--ramp", "--ramp-time=350ms", "--csv", csv.toString(), "pscwput");
        assertTrue(output.contains("0.0 s") && output.contains("The ramp"), output);
        assertTrue(Files.readString(csv).matches("case,ramp_ns,first_ns,final_ns\npscwput,\\d+,\\d+,[\\d.]+\n"));
        assertThrows(IllegalArgumentException.class, parse("--ramp", "twelve")::check);
    }

    @Test
    void aRampEndsWithTheFirstSlotWithinTwiceTheFinalTime() {
        double[] nanos = {900, 21, 20, 25, 11, 10, 10, 9};
        Ramp ramp = new Ramp(
                0,
                IntStream.range(0, nanos.length)
                        .mapToObj(i -> new Ramp.Slot(i * Ramp.SLOT_NANOS, nanos[i]))
                        .toList(),
                0);
        assertEquals(10, ramp.finalNanos());
        assertEquals(2 * Ramp.SLOT_NANOS, ramp.rampNanos());
    }

    @Test
    void aCaseThatMovesNothingFailsItsCheck() {
        Benchmark put = Catalog.select("put8").cases().getFirst();
        Oriel.runLocal(2, Settings.defaults(), world -> {
            try (Trial trial = new Trial(world, put, 8, Sync.FLUSH, WindowKind.ALLOCATE, _ -> {})) {
                Workload workload = put.setUp().apply(trial);
                trial.settle();
                if (!trial.isOrigin()) {
                    assertThrows(
                            IllegalStateException.class, () -> workload.check().accept(1));
                }
            }
        });
    }

    private static String run(int ranks, String transport, String... arguments) {
        String[] brief = Stream.concat(Stream.of("--time=1ms", "--warmup=1ms"), Stream.of(arguments))
                .toArray(String[]::new);
        StringWriter output = new StringWriter();
        Oriel.runLocal(
                ranks,
                Settings.defaults().with("transport", transport),
                world -> parse(brief).run(world, new PrintWriter(output)));
        return output.toString();
    }

    private static BenchCommand parse(String... arguments) {
        return CommandLine.populateCommand(new BenchCommand(), arguments);
    }
}
