package dev.oriel.bench.compare;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StandingsTest {
    private final Scores scores = new Scores();
    private final List<Case> cases = Case.select(List.of("PUT8", "get8", "fadd"));

    private Contestant scoring(String name, double[]... nanosByCaseAndRound) {
        Contestant contestant = new Contestant(name, Transport.SHM, Map.of(), (_, _) -> List.of());
        for (int i = 0; i < nanosByCaseAndRound.length; i++) {
            for (int round = 0; round < nanosByCaseAndRound[i].length; round++) {
                scores.add(contestant, cases.get(i), round, nanosByCaseAndRound[i][round]);
            }
        }
        return contestant;
    }

    @Test
    void eachRoundIsDividedByTheSameRoundOfTheCasesFastestPeer() {
        List<Contestant> field = List.of(
                scoring("Oriel", new double[] {10, 40, 12}, new double[] {1500}, new double[] {5}),
                scoring("A", new double[] {50, 100, 40}, new double[] {3000}),
                scoring("B", new double[] {60, 60, 60}, new double[] {2000}));

        assertEquals("""
                ### Shared memory

                | Case   |   Oriel |       A |       B | Ratio |     Range | Target |    Met |
                |--------|--------:|--------:|--------:|------:|----------:|-------:|-------:|
                | `put8` | 12.0 ns | 50.0 ns | 60.0 ns |  0.30 | 0.20-0.40 |   0.40 |    yes |
                | `get8` | 1.50 us | 3.00 us | 2.00 us |  0.75 | 0.75-0.75 |   0.40 | **no** |
                | `fadd` | 5.00 ns |       - |       - |     - |         - |   0.50 |      - |
                """, new Standings(Transport.SHM, field, cases, scores).markdown());
    }
}
