package dev.oriel.bench.compare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class RefereeTest {
    private static final List<Case> CASES = Case.select(List.of("put8", "get8", "fadd"));

    private final Scores scores = new Scores();
    private final Referee referee =
            new Referee(scores, Duration.ofSeconds(2), () -> 0, new PrintWriter(Writer.nullWriter()));

    @AfterEach
    void endJobs() {
        referee.close();
    }

    /** A library whose cases each take 100 ns, and whose one rank runs a shell command before {@code get8}. */
    private static Contestant peer(Transport transport, String beforeGet8) {
        String script = "(while :; do for c; do if [ $c = get8 ]; then " + beforeGet8
                + "; fi; echo $c,8,100.000,200.000,40,10; for ((i = 0; i < 5000; i++)); do :; done; done; done); exit";
        return new Contestant(
                "Peer",
                transport,
                each -> each.twin() == Case.Twin.MPI,
                Map.of(),
                Duration.ZERO,
                (_, cases) -> Stream.concat(Stream.of("bash", "-c", script, "bash"), Case.namesOf(cases).stream())
                        .toList());
    }

    private void runPass(Contestant contestant, List<Case> cases) throws Exception {
        for (Case each : cases) {
            referee.giveTurn(contestant, each, cases, 1);
        }
    }

    private List<Optional<Double>> figuresOf(Contestant contestant) {
        return CASES.stream()
                .map(each -> scores.nanos(contestant, each).map(Math::rint))
                .toList();
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"exit 1, failed", "while :; do :; done, gave no result within 2.00 s"})
    void aFaultCostsOnlyItsOwnCase(String fault, String note) throws Exception {
        Contestant peer = peer(Transport.SHM, fault);
        runPass(peer, CASES);
        runPass(peer, CASES);

        assertEquals(List.of(Optional.of(100.0), Optional.empty(), Optional.of(100.0)), figuresOf(peer));
        assertEquals("\n- Peer, `get8`: " + note + " in round 1.\n", scores.notes(List.of(peer), CASES));
        assertFalse(scores.hasOrielFailed());
    }

    @Test
    void aJobIsSuspendedBetweenItsTurnsAndEndedAfterItsLast(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("pid");
        Contestant peer = peer(Transport.SHM, "[ -e '%s' ] || echo $BASHPID > '%s'".formatted(file, file));
        runPass(peer, CASES);
        runPass(peer, CASES);

        assertEquals(1 + 2 * CASES.size(), scores.csv().lines().count());
        String pid = Files.readString(file).strip();
        ProcessHandle rank = ProcessHandle.of(Long.parseLong(pid)).orElseThrow();
        while (!Files.readString(Path.of("/proc", pid, "stat")).contains(") T ")) {
            Thread.sleep(1);
        }
        referee.close();
        while (rank.isAlive() && rank.info().command().isPresent()) {
            Thread.sleep(1);
        }
    }

    @Test
    void aTcpFigureWithoutPacketsDoesNotCount() throws Exception {
        Contestant peer = peer(Transport.TCP, "true");
        runPass(peer, CASES);

        assertTrue(figuresOf(peer).stream().allMatch(Optional::isEmpty));
        assertEquals(
                "- Peer, `put8`: left out, since its 400 steps sent only 0 packets.",
                scores.notes(List.of(peer), CASES).strip().lines().findFirst().orElseThrow());
    }

    @Test
    void aPeerRunsOnlyTheCasesThatItHasTwinsOf() throws Exception {
        Contestant peer = peer(Transport.SHM, "true");
        List<Case> cases = Case.select(List.of("halo8k", "indexed8k", "gather8k"));
        runPass(peer, cases);

        assertEquals(
                List.of(Optional.empty(), Optional.of(100.0), Optional.empty()),
                cases.stream()
                        .map(each -> scores.nanos(peer, each).map(Math::rint))
                        .toList());
        assertEquals("", scores.notes(List.of(peer), cases));
    }

    @Test
    void theExamplesSentencesAreRead() {
        assertEquals(
                Optional.of(new Reading("heat-fence", 4500, 0)),
                Reading.parse("heat fence: 4.500 us per step, correct"));
        assertEquals(
                Optional.of(new Reading("gups", 7.25, 0)),
                Reading.parse("gups: 7.250 ns per update, 0.2759 GUPS, correct"));
        assertEquals(Optional.empty(), Reading.parse("heat: wrote heat.png"));
    }
}
