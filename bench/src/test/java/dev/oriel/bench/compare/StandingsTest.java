package dev.oriel.bench.compare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StandingsTest {
    private final Scores scores = new Scores();
    private final List<Case> cases = Case.select(List.of("PUT8", "get8", "fadd"));

    private Contestant scoring(String name, double[]... nanosByCaseAndRound) {
        Contestant contestant =
                new Contestant(name, Transport.SHM, _ -> true, Map.of(), Duration.ZERO, (_, _) -> List.of());
        for (int i = 0; i < nanosByCaseAndRound.length; i++) {
            for (int round = 0; round < nanosByCaseAndRound[i].length; round++) {
                scores.add(contestant, cases.get(i), round, nanosByCaseAndRound[i][round]);
            }
        }
        return contestant;
    }

    @Test
    void aTimeIsTheMeanOfTheFasterHalfAndARatioIsThatOfTheTimesBesideIt() {
        List<Contestant> field = List.of(
                scoring("Oriel", new double[] {10, 40, 20, 5, 41}, new double[] {2100}, new double[] {5}),
                scoring("A", new double[] {50, 100, 32}, new double[] {3000}, new double[] {4}),
                scoring("B", new double[] {60, 60, 60}, new double[] {2000}));

        assertEquals("""
                ### Shared memory

                | Case   |   Oriel |       A |       B | Ratio |   Result |
                |--------|--------:|--------:|--------:|------:|---------:|
                | `put8` | 10.0 ns | 40.0 ns | 60.0 ns |  0.25 |      win |
                | `get8` | 2.10 us | 3.00 us | 2.00 us |  1.05 |     draw |
                | `fadd` | 5.00 ns | 4.00 ns |       - |  1.25 | **loss** |
                """, new Standings(Transport.SHM, field, cases, scores).markdown());
    }

    @Test
    void theCasesOfThePackageHaveAMeanAndATargetOfTheirOwn() {
        Contestant oriel = scoring("Oriel");
        Contestant bindings = scoring("Open MPI Java");
        List<Case> trips = Case.select(List.of("mpi"));
        for (int i = 0; i < trips.size(); i++) {
            scores.add(oriel, trips.get(i), 1, i % 2 == 0 ? 25 : 100);
            scores.add(bindings, trips.get(i), 1, 100);
        }

        String table = new Standings(Transport.SHM, List.of(oriel, bindings), trips, scores).markdown();
        assertTrue(table.endsWith("The geometric mean of these ratios is 0.50, with a target of 0.70.\n"), table);
    }

    @Test
    void aSecondRunNamesTheRatiosThatDifferFromTheFirst() {
        List<Contestant> field = List.of(
                scoring("Oriel", new double[] {10}, new double[] {20}, new double[] {30}),
                scoring("A", new double[] {20}, new double[] {20}, new double[] {20}));
        String earlier =
                scores.csv().replace("get8,A,0,20.0", "get8,A,0,21.0").replace("fadd,A,0,20.0", "fadd,A,0,30.0");

        assertEquals(
                """

                ### Beside an earlier run

                2 of the 3 ratios agree within 10% with an earlier run of the same code. The median difference is 5%, and the largest 50%.

                | Case   |         Route | Earlier ratio | This ratio |
                |--------|--------------:|--------------:|-----------:|
                | `fadd` | Shared memory |          1.00 |       1.50 |
                """,
                new Repeatability(
                                List.of(new Standings(Transport.SHM, field, cases, scores)),
                                Scores.read(earlier.lines().toList(), field, cases))
                        .markdown());
    }

    @Test
    void aCaseIsSlowerThanTheBaselineOnlyBeyondNoise() {
        Contestant oriel = scoring("Oriel", new double[] {12, 22}, new double[] {30, 10}, new double[] {104, 104});
        Contestant old = scoring("Baseline", new double[] {10, 20}, new double[] {10, 10}, new double[] {100, 100});

        assertEquals(List.of("put8"), Case.namesOf(new Regressions(oriel, old, cases, scores).slower()));
    }

    @Test
    void theManualGetsTheFiguresAndKeepsItsOwnText(@TempDir Path root) throws IOException {
        List<Contestant> field = List.of(
                scoring("Oriel", new double[] {10}, new double[] {30}),
                scoring("A", new double[] {50}, new double[] {20}),
                scoring("B", new double[] {40}));
        Path readme = Files.copy(Path.of("../README.md"), root.resolve("README.md"));
        Path page = Files.createDirectory(root.resolve("docs")).resolve("performance.md");
        Files.copy(Path.of("../docs/performance.md"), page);

        new Manual(root, Section.REGULAR, List.of(new Standings(Transport.SHM, field, cases, scores)))
                .update("A method.", "A table.\n", "", Files.createFile(root.resolve("picture")));

        assertTrue(
                Files.readString(page).matches("(?s)# Performance.*A method.\n\nA table.\n.*## Other measurements.*"));
        String text = Files.readString(readme).replaceAll(" +", " ");
        assertTrue(text.contains("| Put 8 bytes, flush | 10.0 ns | 40.0 ns |"), text);
        // The ratios are 0.25 and 1.5.
        assertTrue(
                text.contains("| Small puts, gets and atomics | 1.6 times as fast |") && text.contains("## Limits"),
                text);
    }

    @Test
    void theIrregularFiguresAreWrittenWithoutTouchingTheOthers(@TempDir Path root) throws IOException {
        Contestant oriel = scoring("Oriel");
        Contestant petsc = scoring("PETSc");
        scores.add(oriel, Case.named("halo8k"), 1, 9_000);
        scores.add(petsc, Case.named("halo8k"), 1, 12_000);
        Path readme = Files.copy(Path.of("../README.md"), root.resolve("README.md"));
        Path page = Files.createDirectory(root.resolve("docs")).resolve("performance.md");
        String old = Files.readString(Files.copy(Path.of("../docs/performance.md"), page));

        Standings standings =
                new Standings(Transport.SHM, List.of(oriel, petsc), Case.select(List.of("irregular")), scores);
        new Manual(root, Section.IRREGULAR, List.of(standings)).update("A method.", "A table.\n", "", root);

        assertTrue(Files.readString(page).startsWith(old.substring(0, old.indexOf("--docs irregular writes"))));
        assertTrue(Files.readString(page).matches("(?s).*A method.\n\nA table.\n.*## Other measurements.*"));
        String text = Files.readString(readme).replaceAll(" +", " ");
        assertTrue(
                text.contains("| Read a halo of 8,000 doubles | 9.00 us | 12.0 us |")
                        && text.contains("| Fetch and add |"),
                text);
    }

    @Test
    void growthComparesTheTimesForEachElement() {
        Contestant oriel = scoring("Oriel");
        scores.add(oriel, Case.named("conveyor64k"), 1, 2 * 65_536);
        scores.add(oriel, Case.named("gather8k"), 1, 12 * 8_000);
        scores.add(oriel, Case.named("gather80k"), 1, 15 * 80_000);

        assertEquals(
                """
                ### Oriel's time for each element

                | Case          | Route | Usual size | Ten times the size | Growth |  Target |    Met |
                |---------------|------:|-----------:|-------------------:|-------:|--------:|-------:|
                | `conveyor64k` |   TCP |    2.00 ns |                  - |      - |       - |      - |
                | `gather8k`    |   TCP |    12.0 ns |            15.0 ns |   1.25 | 10.0 ns | **no** |
                """, new Growth(List.of(new Standings(Transport.TCP, List.of(oriel), Case.ALL, scores))).markdown());
    }
}
