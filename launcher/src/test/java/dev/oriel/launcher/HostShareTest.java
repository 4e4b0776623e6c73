package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostShareTest {
    @ParameterizedTest
    @CsvSource({"0, 4", "1, 4", "2, 3", "3, 1"})
    void slurmsTaskCountsAreReadForThisNode(String node, int expected) {
        var environment = Map.of("SLURM_NODEID", node, "SLURM_STEP_TASKS_PER_NODE", "4(x2),3");
        assertEquals(expected, HostShare.underClusterLauncher(environment, 64).ranksOnHost());
    }

    @Test
    void ranksDivideTheHeapAndTheThreads() {
        List<String> flags = new HostShare(8, 16).jvmFlags("");
        assertTrue(flags.containsAll(List.of("-XX:MaxRAMPercentage=6.25", "-XX:ParallelGCThreads=16")));
        assertFalse(flags.contains("-XX:+UseSerialGC"));
    }

    @Test
    void theUsersCollectorIsTheOnlyOneNamed() {
        assertTrue(new HostShare(8, 1).jvmFlags("-Xmx1g").contains("-XX:+UseSerialGC"));
        assertFalse(new HostShare(8, 1).jvmFlags("-Xmx1g -XX:+UseZGC").contains("-XX:+UseSerialGC"));
    }

    @Test
    void boundRanksGetAdjacentCpusAndShareOnlyWhenTheyMust() {
        List<Integer> cpus = List.of(0, 4, 1, 5);
        assertEquals("{1, 5}", Cpus.shareOf(1, 2, cpus).toString());
        assertEquals(
                "[{0}, {0}, {4}, {1}, {1}, {5}]",
                IntStream.range(0, 6)
                        .mapToObj(rank -> Cpus.shareOf(rank, 6, cpus))
                        .toList()
                        .toString());
    }

    @Test
    void palsAndFluxAreKnown() {
        assertEquals(
                12,
                HostShare.underClusterLauncher(Map.of("PALS_LOCAL_SIZE", "12"), 64)
                        .ranksOnHost());
        var fluxUnderSlurm =
                Map.of("FLUX_JOB_SIZE", "10", "FLUX_JOB_NNODES", "3", "SLURM_STEP_TASKS_PER_NODE", "1(x3)");
        assertEquals(4, HostShare.underClusterLauncher(fluxUnderSlurm, 64).ranksOnHost());
    }
}
