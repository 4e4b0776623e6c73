package dev.oriel.rdma;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Settings;
import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.Verbs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PortSurveyTest {
    private static final Gid V1 = new Gid(0, Gid.Type.ROCE_V1, 0, 0xFFFF_0A00_0001L);
    private static final Gid LINK_LOCAL = new Gid(1, Gid.Type.ROCE_V2, 0xFE80L << 48, 1);
    private static final Gid GLOBAL = new Gid(3, Gid.Type.ROCE_V2, 0x2001_0DB8L << 32, 1);
    private static final Gid IPV4 = new Gid(7, Gid.Type.ROCE_V2, 0, 0xFFFF_0A00_0001L);
    private static final Device INFINIBAND = device(
            "mlx5_1",
            new Port(1, "down", false, false, 0, 5, 1 << 30, false, List.of(), List.of()),
            new Port(
                    2,
                    "active",
                    true,
                    false,
                    12,
                    5,
                    1 << 30,
                    false,
                    List.of(new Gid(0, Gid.Type.INFINIBAND, 0xFE80L << 48, 9)),
                    List.of(0x7FFF, 0x8000, 0x8002, 0)));

    private static final HostFiles NO_FILES = new HostFiles(Path.of("/dev/null"));

    private record Host(List<Device> devices) implements Verbs {
        @Override
        public List<String> deviceNames() {
            return devices.stream().map(Device::name).toList();
        }

        @Override
        public Device describe(String name) {
            return devices.get(deviceNames().indexOf(name));
        }

        @Override
        public Nic open(String name, int completions, int receives) {
            throw new AssertionError("a survey opens no NIC");
        }

        @Override
        public long lockableBytes() {
            return 8 << 20;
        }
    }

    private static Device device(String name, Port... ports) {
        return new Device(name, 1 << 20, 30, 16, true, List.of(ports));
    }

    private static Device roce(Gid... gids) {
        return device("mlx5_0", new Port(1, "active", true, true, 0, 3, 1 << 30, false, List.of(gids), List.of()));
    }

    private static LocalPort best(Settings settings, Device... devices) {
        return new PortSurvey(new Host(List.of(devices)), NO_FILES, settings)
                .candidates()
                .getFirst();
    }

    @Test
    void aHostWithoutADeviceHasNothingToSay() {
        PortSurvey survey = new PortSurvey(
                new Host(List.of()), NO_FILES, Settings.defaults().with("rdma-device", "mlx5_0"));
        assertEquals(List.of(), survey.candidates());
        assertEquals(List.of(), survey.problems());
    }

    @Test
    void infinibandComesFirstInItsFirstFullPartition() {
        LocalPort best = best(Settings.defaults(), roce(IPV4), INFINIBAND);
        assertEquals("mlx5_1 port 2", best.toString());
        assertEquals(2, best.partitionIndex());
    }

    @Test
    void routableGidsComeFirst() {
        assertEquals(
                IPV4,
                best(Settings.defaults(), roce(V1, LINK_LOCAL, GLOBAL, IPV4)).gid());
        assertEquals(
                GLOBAL, best(Settings.defaults(), roce(V1, LINK_LOCAL, GLOBAL)).gid());
        assertEquals(LINK_LOCAL, best(Settings.defaults(), roce(V1, LINK_LOCAL)).gid());
    }

    @Test
    void settingsOverrideTheChoice() {
        Settings settings = Settings.defaults().with("rdma-device", " MLX5_0 ").with("rdma-gid-index", "0");
        assertEquals(V1, best(settings, roce(V1, IPV4), INFINIBAND).gid());
        assertEquals(
                0,
                best(Settings.defaults().with("rdma-pkey-index", "0"), INFINIBAND)
                        .partitionIndex());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rdma-device     | mlx4_0 | this host has mlx5_1
            rdma-port       | 3      | the last port of mlx5_1 is 2
            rdma-port       | 1      | check its cable and the subnet manager
            rdma-gid-index  | 5      | the GIDs of mlx5_1 port 2 are at [0]
            rdma-pkey-index | 3      | no usable partition
            """)
    void aSettingThatFitsNothingSaysWhatThereIs(String name, String value, String hint) {
        PortSurvey survey = new PortSurvey(
                new Host(List.of(INFINIBAND)), NO_FILES, Settings.defaults().with(name, value));
        assertEquals(List.of(), survey.candidates());
        assertTrue(survey.problems().getLast().contains(hint), survey.problems()::toString);
    }

    @Test
    void theReportNamesPortsGidsTheLimitAndTheChoice() {
        String report = String.join(
                "\n",
                RdmaReport.describe(
                        new Host(List.of(roce(IPV4))),
                        NO_FILES,
                        Settings.defaults(),
                        _ -> List.of(new BitSet()),
                        OptionalInt.empty()));
        for (String fact : List.of(
                "port 1: active, Ethernet, MTU 1024", "GID 7: 10.0.0.1 (RoCE v2)", "8 MiB", "mlx5_0 port 1, GID 7")) {
            assertTrue(report.contains(fact), report);
        }
    }

    @Test
    void theTrafficClassIsTheSettingsOrTheSitesOrTheUsualOne(@TempDir Path root) throws IOException {
        assertEquals(0, best(Settings.defaults(), INFINIBAND).trafficClass());
        assertEquals(0, best(Settings.defaults(), roce(V1)).trafficClass());
        assertEquals(106, best(Settings.defaults(), roce(IPV4)).trafficClass());
        assertEquals(
                0,
                best(Settings.defaults().with("rdma-traffic-class", "0"), roce(IPV4))
                        .trafficClass());
        PortChoiceTest.write(root, "mlx5_0/tc/1/traffic_class", "Global tclass=160");
        PortSurvey survey = new PortSurvey(new Host(List.of(roce(IPV4))), new HostFiles(root), Settings.defaults());
        assertEquals(160, survey.candidates().getFirst().trafficClass());
    }

    @Test
    void anActiveNicWithoutADeviceNodeIsAProblem(@TempDir Path root) throws IOException {
        Supplier<List<String>> problems =
                () -> new PortSurvey(new Host(List.of()), new HostFiles(root), Settings.defaults()).problems();
        PortChoiceTest.write(root, "mlx5_0/ports/1/state", "1: DOWN");
        assertEquals(List.of(), problems.get());
        PortChoiceTest.write(root, "mlx5_1/ports/1/state", "4: ACTIVE");
        assertLinesMatch(List.of("this host has mlx5_1, but no /dev/infiniband.*container.*"), problems.get());
    }
}
