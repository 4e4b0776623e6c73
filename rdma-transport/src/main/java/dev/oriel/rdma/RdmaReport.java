package dev.oriel.rdma;

import dev.oriel.Settings;
import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.NativeVerbs;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.Verbs;
import java.util.ArrayList;
import java.util.List;

/** What {@code oriel info} says about RDMA on this host. */
public final class RdmaReport {
    private RdmaReport() {}

    /** Lists cards, ports, GIDs and the memlock limit, the port that a job would try first, and what to change. */
    public static List<String> describe(Settings settings) {
        if (!NativeVerbs.kernelHasDevices()) {
            return List.of("No RDMA device: jobs use shared memory and TCP.");
        }
        if (!NativeVerbs.hasLibrary()) {
            return List.of(
                    "The kernel has an RDMA device, but libibverbs.so.1 is missing or too old: install rdma-core 32 or later.");
        }
        return describe(new NativeVerbs(), settings);
    }

    static List<String> describe(Verbs verbs, Settings settings) {
        List<String> lines = new ArrayList<>();
        for (Device device : new PortSurvey(verbs, Settings.defaults()).devices()) {
            lines.add("%s: %s atomics, %d reads in flight"
                    .formatted(device.name(), device.hasAtomics() ? "has" : "no", device.maxReadsInFlight()));
            device.ports().forEach(port -> describe(port, lines));
        }
        long lockable = verbs.lockableBytes();
        lines.add(
                lockable == Long.MAX_VALUE
                        ? "Locked memory: unlimited"
                        : "Locked memory: %s for each process, windows included; %s"
                                .formatted(MemlockLimit.size(lockable), MemlockLimit.CURE));
        PortSurvey survey = new PortSurvey(verbs, settings);
        if (!survey.candidates().isEmpty()) {
            LocalPort best = survey.candidates().getFirst();
            lines.add("First choice: %s, GID %d, P_Key index %d"
                    .formatted(best, best.gid().index(), best.partitionIndex()));
        } else if (survey.problems().isEmpty()) {
            lines.add("Unusable: libibverbs finds no device; install ibverbs-providers and check /dev/infiniband");
        }
        survey.problems().forEach(problem -> lines.add("Unusable: " + problem));
        return lines;
    }

    private static void describe(Port port, List<String> lines) {
        lines.add("  port %d: %s, %s, MTU %d"
                .formatted(
                        port.number(),
                        port.state(),
                        port.isEthernet() ? "Ethernet" : "InfiniBand, LID " + port.lid(),
                        port.mtuBytes()));
        port.gids().forEach(gid -> lines.add("    GID %d: %s".formatted(gid.index(), gid)));
    }
}
