package dev.oriel.rdma;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A host with two sockets of 64 processors, a slow management port, and two fast NICs on each socket. */
class PortChoiceTest {
    private static final String FIRST_SOCKET = "00000000,00000000,ffffffff,ffffffff";
    private static final String SECOND_SOCKET = "ffffffff,ffffffff,00000000,00000000";

    private final SimulatedFabric fabric = SimulatedFabric.replayable(1);

    @TempDir
    private Path root;

    static void write(Path root, String file, String line) throws IOException {
        Path path = root.resolve("sys/class/infiniband").resolve(file);
        Files.createDirectories(path.getParent());
        Files.writeString(path, line + "\n");
    }

    @BeforeEach
    void makeUpSysfs() throws IOException {
        fabric.nicsPerHost = 5;
        fabric.files = new HostFiles(root);
        for (int nic = 0; nic < 5; nic++) {
            write(root, "sim_" + nic + "/ports/2/rate", nic == 0 ? "25 Gb/sec (1X EDR)" : "200 Gb/sec (4X HDR)");
            write(root, "sim_" + nic + "/device/local_cpus", nic < 3 ? FIRST_SOCKET : SECOND_SOCKET);
        }
    }

    @AfterEach
    void nothingIsLeft() {
        fabric.assertHealthy();
        assertEquals(List.of(), fabric.nics);
    }

    private static BitSet cpus(int from, int to) {
        BitSet cpus = new BitSet();
        cpus.set(from, to);
        return cpus;
    }

    private List<String> report(Settings settings, BitSet... ranks) {
        return RdmaReport.describe(fabric.hostOf(0), fabric.files, settings, _ -> List.of(ranks), OptionalInt.empty());
    }

    private List<String> choices(Settings settings, BitSet... ranks) {
        return report(settings, ranks).stream()
                .filter(line -> line.startsWith("Local rank") || line.startsWith("Left out"))
                .map(line -> line.replaceFirst("Local rank.*: (sim_\\d) port 2, GID 0, P_Key 0xffff", "$1"))
                .toList();
    }

    @Test
    void ranksThatAreNotBoundTakeTheFastPortsInTurn() {
        BitSet all = cpus(0, 128);
        assertEquals(
                IntStream.of(1, 2, 3, 4, 1)
                        .mapToObj(nic -> "sim_" + nic + " (its turn among the 4 that are as fast and as near)")
                        .toList(),
                choices(Settings.defaults(), all, all, all, all, all));
    }

    @Test
    void ranksBoundToAlternateSocketsStillUseEveryNic() {
        assertEquals(
                IntStream.of(1, 3, 2, 4)
                        .mapToObj(nic -> "sim_" + nic + " (its turn among the 2 nearest to its CPUs)")
                        .toList(),
                choices(Settings.defaults(), cpus(0, 1), cpus(64, 65), cpus(1, 2), cpus(65, 66)));
    }

    @Test
    void aFastPortFarAwayComesBeforeASlowOneNearby() {
        assertEquals(
                List.of("sim_4 (the fastest port)"),
                choices(Settings.defaults().with("rdma-device", "sim_0, SIM_4"), cpus(0, 1)));
    }

    @Test
    void portsOnAnotherFabricOrInAnotherPartitionAreLeftOut() {
        fabric.nicOf(0, 3).network = 1;
        fabric.nicOf(0, 2).partitionKey = 0x8001;
        assertLinesMatch(
                List.of(
                        "sim_4 (the nearest to its CPUs)",
                        "sim_1 \\(.*\\)",
                        "sim_1 (the nearest to its CPUs)",
                        "Left out: sim_3 port 2 does not reach sim_1 port 2: RETRIES_EXCEEDED",
                        "Left out: sim_2 port 2 does not reach sim_1 port 2: the P_Keys 0x8001 and 0xffff do not match.*"),
                choices(Settings.defaults(), cpus(64, 65), cpus(0, 1), cpus(1, 2)));
    }

    /** No NIC reaches another, as when Linux drops local packets. Only loopback's subnet is sure to be this host's. */
    @Test
    void rocePortsOfOneSubnetAreAllUsedThoughTheyDoNotReachEachOther() {
        for (int nic = 0; nic < 5; nic++) {
            fabric.nicOf(0, nic).isEthernet = true;
            fabric.nicOf(0, nic).network = nic;
            if (nic != 3) {
                fabric.nicOf(0, nic).addressPrefix = 127 << 8;
            }
        }
        assertEquals(List.of("sim_1", "sim_2", "sim_4"), nicsOfThreeRanks(Settings.defaults()));
        // Under these settings, ranks on different ports would have no way to each other.
        for (Settings settings : List.of(
                Settings.defaults().with("transport", "rdma"),
                Settings.defaults().with("virtual-hosts", "1,2"))) {
            assertEquals(List.of("sim_1", "sim_1", "sim_1"), nicsOfThreeRanks(settings));
        }
    }

    private List<String> nicsOfThreeRanks(Settings settings) {
        BitSet all = cpus(0, 128);
        return report(settings, all, all, all).stream()
                .filter(line -> line.startsWith("Local rank"))
                .map(line -> line.replaceFirst(".*: (sim_\\d) port.*", "$1"))
                .toList();
    }

    @Test
    void theReportShowsWhatTheChoiceRestsOn() throws IOException {
        write(root, "sim_3/fw_ver", "20.39.1002");
        write(root, "sim_3/hca_type", "MT4123");
        assertLinesMatch(
                List.of(
                        ">>>>",
                        "sim_3: MT4123, firmware 20.39.1002, has atomics, .*, near CPUs 64-127",
                        ">>>>",
                        "  port 2: active, InfiniBand, .*, 200 Gbit/s",
                        ">>>>",
                        "Local rank 0, on CPUs 70-73: sim_3 port 2.*",
                        ">>>>"),
                report(Settings.defaults(), cpus(70, 74)));
    }

    @Test
    void ranksOpenThePortsOfThePlanAndReachEachOther() {
        try (Rig rig = new Rig(fabric.provider(), 3, Settings.defaults())) {
            for (int rank = 0; rank < 3; rank++) {
                assertEquals(
                        "sim_" + (rank + 1) + " port 2",
                        rig.end(rank).transport.facts().port());
                assertTrue(rig.link(rank, (rank + 1) % 3).isConnected());
            }
        }
    }
}
