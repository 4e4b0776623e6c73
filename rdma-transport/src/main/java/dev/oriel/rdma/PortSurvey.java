package dev.oriel.rdma;

import dev.oriel.Settings;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.Verbs;
import dev.oriel.settings.Setting;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Which of a host's ports the settings and their own state allow, best first, and what is wrong with the rest. */
final class PortSurvey {
    /** UCX's choice, for which many sites make their switches lossless: DSCP 26, and able to take congestion marks. */
    private static final int USUAL_ROCE_TRAFFIC_CLASS = 106;

    /** RoCE v2 is routable and v1 is not; a link-local address reaches only its own segment. */
    private static final Comparator<Gid> BEST_GID_FIRST = Comparator.comparing(
                    (Gid gid) -> gid.type() == Gid.Type.ROCE_V1)
            .thenComparing(gid -> !gid.isIpv4())
            .thenComparing(Gid::isLinkLocal);

    /**
     * Ports that are equal by this are equally good. An Ethernet port beside InfiniBand is usually for other traffic.
     */
    static final Comparator<LocalPort> BEST_PORT_FIRST = Comparator.comparing(
                    (LocalPort local) -> !local.isConfigured())
            .thenComparingDouble(local -> -local.gigabitsPerSecond())
            .thenComparing(local -> local.port().isEthernet())
            .thenComparing(LocalPort::gid, BEST_GID_FIRST);

    private final HostFiles files;
    private final Settings settings;
    private final List<Device> devices = new ArrayList<>();
    private final List<LocalPort> candidates = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();

    PortSurvey(Verbs verbs, HostFiles files, Settings settings) {
        this.files = files;
        this.settings = settings;
        List<String> names;
        try {
            names = verbs.deviceNames();
        } catch (Errno e) {
            problems.add(
                    "the verbs devices cannot be listed (%s); load the ib_uverbs module".formatted(e.getMessage()));
            return;
        }
        List<String> hidden = names.isEmpty() ? files.devicesWithoutNode() : List.of();
        if (!hidden.isEmpty()) {
            problems.add(
                    "this host has %s, but no /dev/infiniband/uverbs*; pass /dev/infiniband into the container, or load the ib_uverbs module"
                            .formatted(String.join(", ", hidden)));
        }
        List<String> wanted = Setting.RDMA_DEVICE.in(settings);
        List<String> allowed = names.stream()
                .filter(name -> wanted.isEmpty() || wanted.stream().anyMatch(name::equalsIgnoreCase))
                .toList();
        if (allowed.isEmpty() && !names.isEmpty()) {
            problems.add("rdma-device is %s, but this host has %s"
                    .formatted(String.join(",", wanted), String.join(", ", names)));
        }
        for (String name : allowed) {
            try {
                consider(verbs.describe(name));
            } catch (Errno e) {
                problems.add("%s cannot be opened (%s); check the permissions of /dev/infiniband/uverbs*"
                        .formatted(name, e.getMessage()));
            }
        }
        candidates.sort(BEST_PORT_FIRST);
    }

    List<Device> devices() {
        return devices;
    }

    List<LocalPort> candidates() {
        return candidates;
    }

    /** Each with its cure. Empty, like the candidates, on a host without a device. */
    List<String> problems() {
        return problems;
    }

    private void consider(Device device) {
        devices.add(device);
        OptionalInt wanted = Setting.RDMA_PORT.in(settings);
        if (wanted.orElse(0) > device.ports().size()) {
            problems.add("rdma-port is %d, but the last port of %s is %d"
                    .formatted(wanted.getAsInt(), device.name(), device.ports().size()));
        }
        for (Port port : device.ports()) {
            if (wanted.orElse(port.number()) == port.number()) {
                consider(device, port);
            }
        }
    }

    private void consider(Device device, Port port) {
        Optional<Gid> gid = gidOf(port);
        OptionalInt partition = partitionOf(port);
        String name = device.name() + " port " + port.number();
        if (!port.isActive()) {
            problems.add("%s is in state %s; check its cable and %s"
                    .formatted(name, port.state(), port.isEthernet() ? "network interface" : "the subnet manager"));
        } else if (gid.isEmpty() && port.gids().isEmpty()) {
            problems.add(name + " has no GID; give its network interface an IP address");
        } else if (gid.isEmpty()) {
            problems.add("rdma-gid-index is %s, but the GIDs of %s are at %s"
                    .formatted(
                            settings.get(Setting.RDMA_GID_INDEX.name()),
                            name,
                            port.gids().stream().map(Gid::index).toList()));
        } else if (partition.isEmpty()) {
            problems.add("%s is in no usable partition with rdma-pkey-index %s; set it to an entry of its P_Key table"
                    .formatted(name, settings.get(Setting.RDMA_PKEY_INDEX.name())));
        } else {
            candidates.add(new LocalPort(
                    device,
                    port,
                    gid.get(),
                    partition.getAsInt(),
                    mtuOf(port),
                    trafficClassOf(device, port, gid.get()),
                    files.gigabitsPerSecond(device.name(), port.number()),
                    files.nearCpus(device.name())));
        }
    }

    private int mtuOf(Port port) {
        int bytes = Math.min(port.mtuBytes(), Setting.RDMA_MTU.in(settings).orElse(Integer.MAX_VALUE));
        return Integer.numberOfTrailingZeros(bytes / 128);
    }

    private int trafficClassOf(Device device, Port port, Gid gid) {
        return Setting.RDMA_TRAFFIC_CLASS
                .in(settings)
                .orElseGet(() -> gid.type() == Gid.Type.ROCE_V2
                        ? files.trafficClass(device.name(), port.number()).orElse(USUAL_ROCE_TRAFFIC_CLASS)
                        : 0);
    }

    private Optional<Gid> gidOf(Port port) {
        OptionalInt wanted = Setting.RDMA_GID_INDEX.in(settings);
        return port.gids().stream()
                .filter(gid -> wanted.orElse(gid.index()) == gid.index())
                .min(BEST_GID_FIRST.thenComparingInt(Gid::index));
    }

    private OptionalInt partitionOf(Port port) {
        if (port.isEthernet()) {
            return OptionalInt.of(0);
        }
        OptionalInt wanted = Setting.RDMA_PKEY_INDEX.in(settings);
        List<Integer> keys = port.partitionKeys();
        // Two limited members of a partition cannot talk to each other.
        return IntStream.range(0, keys.size())
                .filter(index -> (keys.get(index) & ~LocalPort.FULL_MEMBER) != 0)
                .filter(index ->
                        wanted.isPresent() ? wanted.getAsInt() == index : keys.get(index) > LocalPort.FULL_MEMBER)
                .findFirst();
    }
}
