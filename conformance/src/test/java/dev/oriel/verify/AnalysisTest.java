package dev.oriel.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Route;
import dev.oriel.rdma.NicFacts;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who meets whom, and what is made of the figures. */
class AnalysisTest {
    private static Schedule schedule(int hosts, int ranksPerHost, int ports) {
        return new Schedule(
                IntStream.range(0, hosts * ranksPerHost)
                        .map(rank -> rank - rank % ranksPerHost)
                        .toArray(),
                IntStream.range(0, hosts * ranksPerHost)
                        .map(rank -> rank % ranksPerHost * ports / ranksPerHost)
                        .toArray());
    }

    @ParameterizedTest
    @CsvSource({"2,1,1", "2,16,8", "3,4,2", "3,3,3", "4,8,4", "5,2,2", "16,2,1", "1000,8,8"})
    void hostsMeetInPairsUntilEveryPortHasBeenUsed(int hosts, int ranksPerHost, int ports) {
        Schedule schedule = schedule(hosts, ranksPerHost, ports);
        Set<List<Integer>> met = new HashSet<>();
        Set<List<Integer>> used = new HashSet<>();
        for (int round = 1; round < schedule.rounds(); round++) {
            Set<Integer> busy = new HashSet<>();
            for (int rank = 0; rank < hosts * ranksPerHost; rank++) {
                int partner = schedule.partnerOf(rank, round);
                if (partner != Schedule.NO_ONE) {
                    assertEquals(rank, schedule.partnerOf(partner, round));
                    assertTrue(busy.add(schedule.hostOf(rank)));
                    met.add(List.of(schedule.hostOf(rank), schedule.hostOf(partner)));
                    used.add(List.of(schedule.hostOf(rank), rank % ranksPerHost * ports / ranksPerHost));
                }
            }
        }
        assertEquals(hosts * Math.min(hosts - 1, 15), met.size());
        assertEquals(hosts * ports, used.size());
    }

    /** Four hosts on links of 200 Gbit/s, where a pair's figures are the usual ones unless they are slow. */
    private static List<String> findings(double usualGigabits, BiPredicate<Integer, Integer> isSlow) {
        NicFacts nic = new NicFacts("mlx5_0 port 1", "", "", 200, "LID 1", 4096, true, false, Long.MAX_VALUE);
        List<RankSetup> setups = IntStream.range(0, 4)
                .mapToObj(host -> new RankSetup("node" + host, "", nic, false))
                .toList();
        List<Speed> speeds = IntStream.range(0, 16)
                .filter(pair -> pair / 4 != pair % 4)
                .mapToObj(pair -> new Speed(
                        pair / 4,
                        pair % 4,
                        Route.RDMA,
                        2 + pair / 10.0,
                        isSlow.test(pair / 4, pair % 4) ? 48 : usualGigabits))
                .toList();
        Findings findings = new Findings();
        new Slowness(new Cluster(schedule(4, 1, 1), setups), speeds).addTo(findings);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        assertTrue(findings.print(new PrintStream(bytes, true, UTF_8)));
        return bytes.toString(UTF_8)
                .lines()
                .filter(line -> line.startsWith("WARNING"))
                .toList();
    }

    @Test
    void aSlowHostASlowPairAndASlowFabricAreToldApart() {
        assertEquals(List.of(), findings(190, (_, _) -> false));
        assertLinesMatch(
                List.of(
                        "WARNING: node2 mlx5_0 port 1 is slow by rdma with every partner.* 48.00 Gbit/s.* 190.00 Gbit/s"),
                findings(190, (from, to) -> from == 2 || to == 2));
        assertLinesMatch(
                List.of("WARNING: rdma is slow from node1 mlx5_0 port 1 to node3 mlx5_0 port 1 \\([^;]*"),
                findings(190, (from, to) -> from == 1 && to == 3));
        assertLinesMatch(
                List.of("WARNING: RDMA reaches 60.00 Gbit/s on links of 200 Gbit/s"), findings(60, (_, _) -> false));
    }
}
