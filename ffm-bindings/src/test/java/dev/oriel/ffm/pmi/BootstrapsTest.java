package dev.oriel.ffm.pmi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.ffm.libc.Processor;
import dev.oriel.ffm.libc.UnixSocket;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class BootstrapsTest {
    private static String refusalOf(Map<String, String> environment) {
        Optional<String> pmixLibrary = Optional.of("/nowhere/libpmix.so");
        return assertThrows(LauncherException.class, () -> Bootstraps.from(environment, pmixLibrary))
                .getMessage();
    }

    @Test
    void aProcessWithoutALauncherIsAJobOfOne() {
        for (var environment : List.of(
                Map.<String, String>of(),
                Map.of("SLURM_STEP_NUM_TASKS", "1"),
                Map.of("PALS_RANKID", "0", "PMI_SIZE", "1"))) {
            Bootstrap bootstrap = Bootstraps.from(environment, Optional.empty());
            assertEquals(1, bootstrap.size());
            assertArrayEquals(new byte[] {7}, bootstrap.exchange(new byte[] {7}).apply(0));
        }
    }

    @Test
    void aBareSrunIsToldWhichFlagToAdd() {
        assertTrue(refusalOf(Map.of("SLURM_STEP_NUM_TASKS", "4")).contains("--mpi=pmi2"));
    }

    @Test
    void aMissingPmixLibraryNamesTheSetting() {
        assertTrue(refusalOf(Map.of("PMIX_NAMESPACE", "job")).contains("ORIEL_PMIX_LIBRARY"));
    }

    @Test
    void malformedVariablesAreNamed() {
        assertTrue(refusalOf(Map.of("PMI_FD", "five")).contains("PMI_FD"));
        assertTrue(refusalOf(Map.of("PMI_FD", "999999", "PMI_RANK", "0")).contains("PMI_SIZE"));
    }

    @Test
    void aDescriptorThatWasNotInheritedIsReported() {
        String refusal = refusalOf(Map.of("PMI_FD", "999999", "PMI_RANK", "0", "PMI_SIZE", "2"));
        assertTrue(refusal.contains("rank 0 cannot reach its launcher"), refusal);
    }

    /** The number of a descriptor that was not inherited may by now be any of the JVM's own. */
    @Test
    void aStaleDescriptorGivesWayToPmix() throws IOException {
        String name = "oriel-test-" + UUID.randomUUID();
        Set<String> inherited = openDescriptors();
        try (var _ = UnixSocket.listen(name, 1);
                var _ = UnixSocket.connect(name);
                var _ = SocketChannel.open();
                var _ = FileChannel.open(Path.of("/dev/null"))) {
            Set<String> descriptors = openDescriptors();
            descriptors.removeAll(inherited);
            descriptors.add("999999");
            for (String descriptor : descriptors) {
                String refusal = refusalOf(
                        Map.of("PMI_FD", descriptor, "PMI_RANK", "0", "PMI_SIZE", "1", "PMIX_NAMESPACE", "job"));
                assertTrue(refusal.contains("ORIEL_PMIX_LIBRARY"), refusal);
            }
        }
    }

    private static Set<String> openDescriptors() {
        Path folder = Path.of("/proc/self/fd");
        return Arrays.stream(folder.toFile().list())
                .filter(name -> Files.isSymbolicLink(folder.resolve(name)))
                .collect(Collectors.toCollection(HashSet::new));
    }

    @Test
    void slurmsImitationOfPalsIsToldSrunsFlag() {
        String spool = "/var/spool/slurmd/mpi_cray_shasta/7.0";
        assertTrue(refusalOf(Map.of("PALS_RANKID", "1", "PALS_SPOOL_DIR", spool, "SLURM_STEP_NUM_TASKS", "2"))
                .contains("--mpi=pmi2"));
        Map<String, String> alone = Map.of("PALS_RANKID", "0", "PALS_SPOOL_DIR", spool, "SLURM_STEP_NUM_TASKS", "1");
        assertEquals(1, Bootstraps.from(alone, Optional.empty()).size());
    }

    @Test
    void aLauncherWithoutAKnownChannelStartsNoJobsOfOne() {
        assertTrue(refusalOf(Map.of("PALS_RANKID", "1", "PMI_RANK", "1")).contains("--pmi=pmix"));
        assertTrue(refusalOf(Map.of("FLUX_JOB_SIZE", "4", "SLURM_STEP_NUM_TASKS", "2"))
                .contains("pmi=simple"));
        assertTrue(refusalOf(Map.of("PMI_RANK", "0", "PMI_SIZE", "2")).contains("PMIx"));
    }

    @Test
    void aProcessorWhoseSystemCallsAreUnknownIsNotGuessedAt() {
        assertTrue(Processor.named("aarch64").isPresent());
        assertTrue(Processor.named("s390x").isEmpty());
    }
}
