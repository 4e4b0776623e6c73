package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.conformance.Command;
import dev.oriel.conformance.Command.Result;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.ffm.libc.ThisProcess;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class RunTest {
    private static final String SCENARIO = Scenario.class.getName();
    private static final String ANSWERS_THE_PROMPT = """
            coproc "$@"
            exec 3<&"${COPROC[0]}"
            IFS= read -r -N 7 prompt <&3
            printf %s "$prompt"
            echo 7 >&"${COPROC[1]}"
            cat <&3
            """;

    @Test
    void ranksFindEachOtherAndGetTheirOptionsAndArguments() throws Exception {
        Result run = Command.oriel(
                        "run",
                        "-n",
                        "2",
                        "--transport",
                        "tcp",
                        "-J-Xmx64m",
                        "-J",
                        "-XX:+UseG1GC",
                        SCENARIO,
                        "describe",
                        "--help",
                        "a b",
                        "--",
                        "@file",
                        "")
                .run();
        assertEquals("", run.err());
        assertEquals(0, run.status());
        assertEquals(2, run.out().size());
        String expected = "1 of 2, [0, 1], [describe, --help, a b, --, @file, ], Settings{transport=tcp}";
        assertTrue(run.out().stream().anyMatch(line -> line.startsWith(expected)), run.out()::toString);
    }

    /** The shell makes the last argument from octal escapes, so that this JVM's own locale does not matter. */
    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "run -n 1, C.UTF-8, donn\\303\\251es, true",
        "exec, C.UTF-8, donn\\303\\251es, true",
        "run -n 1, C, donn\\303\\251es, false",
        "exec, C.UTF-8, donn\\351es, false"
    })
    void anArgumentArrivesUnchangedOrIsRefused(String command, String locale, String escaped, boolean arrives) {
        Result run = Command.oriel(command.split(" "))
                .arguments(SCENARIO, "describe")
                .under("sh", "-c", "exec \"$@\" \"$(printf \"$0\")\"", escaped)
                .with("LC_ALL", locale)
                .run();
        assertEquals(arrives ? 0 : 2, run.status(), run::toString);
        assertTrue(run.toString().contains(arrives ? "[describe, donn\u00e9es]" : "LC_ALL=C.UTF-8"), run::toString);
    }

    @Tag("slow")
    @Test
    void aPromptShowsBeforeItIsAnswered() throws Exception {
        Result run = Command.oriel("run", "-n", "2", SCENARIO, "ask")
                .under("bash", "-c", ANSWERS_THE_PROMPT, "answerer")
                .run();
        assertEquals(new Result(0, List.of("Steps? 7 steps"), ""), run);
    }

    @Test
    void boundRanksSplitTheCpus() throws Exception {
        int cpus = ThisProcess.allowedCpus().cardinality();
        int share = Math.clamp(cpus / 2, 1, Runtime.getRuntime().availableProcessors());
        List<String> lines = Command.oriel("run", "-n", "2", "--bind", SCENARIO, "describe")
                .run()
                .out();
        assertTrue(lines.stream().anyMatch(line -> line.endsWith(" " + share + " CPUs")), lines::toString);
    }

    @Tag("slow")
    @Test
    void linesStayWhole() throws Exception {
        Map<String, Long> counts = Command.oriel("run", "-n", "2", SCENARIO, "chatter").run().out().stream()
                .collect(Collectors.groupingBy(line -> line, Collectors.counting()));
        assertTrue(counts.equals(Map.of("0".repeat(30_000), 50L, "1".repeat(30_000), 50L)));
    }

    @Tag("slow")
    @Test
    void theFirstFailureEndsTheJobWithItsStatus() throws Exception {
        Result run = Command.oriel("run", "-n", "2", SCENARIO, "halt").run();
        assertEquals(new Result(7, List.of(), "oriel: rank 1 exited with status 7"), run);
    }

    @Tag("slow")
    @Test
    void theExceptionAtFaultComesBeforeItsConsequences() throws Exception {
        Result run = Command.oriel("run", "-n", "2", SCENARIO, "throw").run();
        assertEquals(1, run.status());
        assertTrue(run.err().startsWith("Exception in thread \"main\" java.lang.ArithmeticException"), run.err());
    }

    @Tag("slow")
    @Test
    void anAbortEndsEvenAJobThatSurvivesDeaths() throws Exception {
        Result run =
                Command.oriel("run", "-n", "2", "--survive", SCENARIO, "abort").run();
        assertEquals(new Result(42, List.of(), "oriel: rank 1 aborted the job with status 42"), run);
    }

    @Tag("slow")
    @Test
    void survivorsGiveTheJobItsStatus() throws Exception {
        Result run = Command.oriel("run", "-n", "2", "--survive", SCENARIO, "outlive")
                .run();
        assertEquals(0, run.status());
        assertTrue(run.err().startsWith("oriel: rank 1 ended with status 137"), run.err());
    }

    @Tag("slow")
    @Test
    void aRankThatNeverJoinsDoesNotHangTheOthers() throws Exception {
        Result run = Command.oriel("run", "-n", "2", SCENARIO, "absent").run();
        assertEquals(1, run.status());
        assertTrue(run.err().contains("rank 1 ended before it had joined"), run.err());
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"TERM", "KILL"})
    void noRankOutlivesASignalledLauncher(String signal) throws Exception {
        try (LaunchedJob launch =
                Command.oriel("run", "-n", "2", SCENARIO, "sleep").start()) {
            List<String> ranks = launch.awaitLines("", 2);
            Consumer<ProcessHandle> send =
                    signal.equals("KILL") ? ProcessHandle::destroyForcibly : ProcessHandle::destroy;
            send.accept(launch.process());
            assertEquals(signal.equals("KILL") ? 137 : 143, launch.awaitResult().status());
            while (ranks.stream().anyMatch(RunTest::isRunning)) {
                Thread.sleep(10);
            }
        }
    }

    @Tag("slow")
    @Test
    void whatARankStartedEndsWithTheJob() throws Exception {
        Result run = Command.oriel("run", "-n", "1", SCENARIO, "spawn").run();
        assertEquals(0, run.status());
        assertFalse(isRunning(run.out().getFirst()));
    }

    @Tag("slow")
    @Test
    void execBecomesTheRankAndShowsNoWarning() throws Exception {
        try (LaunchedJob launch = Command.oriel("exec", SCENARIO, "sleep").start()) {
            assertEquals(
                    Long.toString(launch.process().pid()),
                    launch.awaitLines("", 1).getFirst());
            launch.process().destroy();
            // The watchdog shares the rank's output, which ends only once that has gone too.
            assertEquals("", launch.awaitResult().err());
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"run -n 1 --grace 1min, TERM, 143", "exec --survive, TERM, 143", "exec --survive, INT, 130"})
    void aSignalReachesTheRankWhichHasTimeToSave(String command, String signal, int status) {
        // A shell starts a background job with SIGINT ignored, and this JVM may be one.
        try (LaunchedJob launch = Command.oriel(command.split(" "))
                .arguments(SCENARIO, "save")
                .under("env", "--default-signal=INT")
                .start()) {
            launch.awaitLines("working", 1);
            Command.signal(signal, launch.process().pid());
            assertEquals(new Result(status, List.of("working", "saved"), ""), launch.awaitResult());
        }
    }

    @Tag("slow")
    @Test
    void aRankThatOutlastsTheGraceIsKilledAndNamed() {
        try (LaunchedJob launch = Command.oriel("run", "-n", "2", "--grace", "1500 ms", SCENARIO, "save")
                .start()) {
            launch.awaitLines("working", 2);
            launch.process().destroy();
            String complaint = "oriel: killed rank 0, still running 1.5 s after SIGTERM; --grace allows more time";
            assertEquals(new Result(143, List.of("working", "working", "saved"), complaint), launch.awaitResult());
        }
    }

    /** Without the flag that exports it, the internal call fails as it would on a JDK that has changed it. */
    @Test
    void aRankStartsWithoutTheVectorModuleIfThatCannotBeLoaded() {
        Command.java(RankMain.class.getName(), SCENARIO, "describe").assertSucceeds();
    }

    @Test
    void execShowsWhyItsJvmCannotStart() throws Exception {
        Result run = Command.oriel("exec", "-J-Xnonsense", SCENARIO).run();
        assertEquals(1, run.status());
        assertTrue(run.err().contains("-Xnonsense"), run.err());
    }

    private static boolean isRunning(String pid) {
        return ProcessHandle.of(Long.parseLong(pid))
                .flatMap(process -> process.info().command())
                .isPresent();
    }
}
