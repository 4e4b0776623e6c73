package dev.oriel.rdma;

import dev.oriel.Settings;
import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.NativeVerbs;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.Verbs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** What {@code oriel info} says about RDMA on this host. */
public final class RdmaReport {
    private RdmaReport() {}

    /**
     * Lists NICs, ports, GIDs and the memlock limit, the port that each rank would take, and what to change.
     *
     * @param cpusOfRanks gives the processors of each of so many ranks on this host
     * @param ranks how many to show; by default one for each usable port
     */
    public static List<String> describe(Settings settings, IntFunction<List<BitSet>> cpusOfRanks, OptionalInt ranks) {
        if (!NativeVerbs.kernelHasDevices()) {
            return List.of("No RDMA device: jobs use shared memory and TCP.");
        }
        if (!NativeVerbs.hasLibrary()) {
            return List.of(
                    "The kernel has an RDMA device, but libibverbs.so.1 is missing or too old: install rdma-core 32 or later.");
        }
        return describe(new NativeVerbs(), HostFiles.OF_THIS_HOST, settings, cpusOfRanks, ranks);
    }

    static List<String> describe(
            Verbs verbs, HostFiles files, Settings settings, IntFunction<List<BitSet>> cpusOfRanks, OptionalInt ranks) {
        List<String> lines = new ArrayList<>();
        for (Device device : new PortSurvey(verbs, files, Settings.defaults()).devices()) {
            String name = device.name();
            lines.add(name + ": "
                    + commaSeparated(
                            files.model(name),
                            labelled("firmware ", files.firmware(name)),
                            device.hasAtomics() ? "has atomics" : "no atomics",
                            device.maxReadsInFlight() + " reads in flight",
                            labelled("near CPUs ", ranges(files.nearCpus(name)))));
            device.ports().forEach(port -> describe(port, files.gigabitsPerSecond(name, port.number()), lines));
        }
        long lockable = verbs.lockableBytes();
        lines.add(
                lockable == Long.MAX_VALUE
                        ? "Locked memory: unlimited"
                        : "Locked memory: %s for each process, windows included; %s"
                                .formatted(MemlockLimit.size(lockable), MemlockLimit.CURE));
        PortSurvey survey = new PortSurvey(verbs, files, settings);
        if (!survey.candidates().isEmpty()) {
            PortChoice choice =
                    new PortChoice(survey.candidates(), new PortTrial(verbs, files, settings)::obstacleBetween);
            describe(choice, cpusOfRanks.apply(ranks.orElse(survey.candidates().size())), lines);
        } else if (survey.problems().isEmpty()) {
            lines.add("Unusable: libibverbs finds no device; install ibverbs-providers and check /dev/infiniband");
        }
        survey.problems().forEach(problem -> lines.add("Unusable: " + problem));
        return lines;
    }

    private static void describe(PortChoice choice, List<BitSet> cpusOfRanks, List<String> lines) {
        List<PortChoice.Choice> plan = choice.plan(cpusOfRanks);
        for (int rank = 0; rank < plan.size(); rank++) {
            LocalPort port = plan.get(rank).port();
            lines.add("Local rank %d, on CPUs %s: %s, GID %d, %s (%s)"
                    .formatted(
                            rank,
                            ranges(cpusOfRanks.get(rank)),
                            port,
                            port.gid().index(),
                            port.port().isEthernet()
                                    ? "traffic class " + port.trafficClass()
                                    : "P_Key 0x%04x".formatted(port.partitionKey()),
                            plan.get(rank).reason()));
        }
        choice.leftOut().forEach(cause -> lines.add("Left out: " + cause));
    }

    private static void describe(Port port, double gigabitsPerSecond, List<String> lines) {
        lines.add("  port " + port.number() + ": "
                + commaSeparated(
                        port.state(),
                        port.isEthernet() ? "Ethernet" : "InfiniBand, LID " + port.lid(),
                        "MTU " + port.mtuBytes(),
                        gigabitsPerSecond == 0 ? "" : NicFacts.rate(gigabitsPerSecond)));
        port.gids().forEach(gid -> lines.add("    GID %d: %s".formatted(gid.index(), gid)));
    }

    private static String labelled(String label, String text) {
        return text.isEmpty() ? "" : label + text;
    }

    private static String commaSeparated(String... facts) {
        return Arrays.stream(facts).filter(fact -> !fact.isEmpty()).collect(Collectors.joining(", "));
    }

    /** As the kernel writes them: {@code 0-15,32}. */
    private static String ranges(BitSet cpus) {
        List<String> ranges = new ArrayList<>();
        for (int first = cpus.nextSetBit(0); first >= 0; first = cpus.nextSetBit(cpus.nextClearBit(first))) {
            int last = cpus.nextClearBit(first) - 1;
            ranges.add(last == first ? Integer.toString(first) : first + "-" + last);
        }
        return String.join(",", ranges);
    }
}
