package dev.oriel.verify;

import dev.oriel.Route;
import dev.oriel.rdma.NicFacts;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Names the hosts and ports of a job, and finds those that differ from the rest. */
final class Cluster {
    private final Schedule schedule;
    private final List<RankSetup> setups;
    private final boolean namesRepeat;
    private final Set<String> fallbacks = new LinkedHashSet<>();

    Cluster(Schedule schedule, List<RankSetup> setups) {
        this.schedule = schedule;
        this.setups = setups;
        namesRepeat = setups.stream().map(RankSetup::hostName).distinct().count() < schedule.hosts.size();
    }

    static String nameOf(Route route) {
        return route == Route.SHARED_MEMORY ? "shm" : route.name().toLowerCase(Locale.ROOT);
    }

    /** Where one machine stands for several hosts, each is numbered. */
    String hostOf(int rank) {
        return setups.get(rank).hostName() + (namesRepeat ? "#" + schedule.hostOf(rank) : "");
    }

    String portOf(int rank) {
        return (hostOf(rank) + " " + setups.get(rank).port()).strip();
    }

    /** Returns 0 without a NIC, or if the rate is not known. */
    double linkRateOf(int rank) {
        NicFacts nic = setups.get(rank).nic();
        return nic == null ? 0 : nic.gigabitsPerSecond();
    }

    String pair(int origin, int target) {
        return (origin == Trials.SEVERAL ? "" : "from " + portOf(origin) + " ") + "to " + portOf(target);
    }

    /** Names the port that all violations have in common if there is exactly one, and else lists the pairs. */
    String whereBroken(List<Trials> broken) {
        Set<String> pairs = new LinkedHashSet<>();
        Set<String> common = new HashSet<>(endsOf(broken.getFirst()));
        for (Trials each : broken) {
            pairs.add(pair(each.origin(), each.target()));
            common.retainAll(endsOf(each));
        }
        return common.size() == 1 ? "at " + common.iterator().next() : Findings.listed(pairs);
    }

    private List<String> endsOf(Trials trials) {
        return IntStream.of(trials.origin(), trials.target())
                .filter(rank -> rank != Trials.SEVERAL)
                .mapToObj(this::portOf)
                .toList();
    }

    void findFallbacks(List<Trials> all, Findings findings) {
        Set<String> found = new LinkedHashSet<>();
        for (Trials each : all) {
            if (each.route() == Route.TCP
                    && setups.get(each.origin()).nic() != null
                    && setups.get(each.target()).nic() != null) {
                found.add(portOf(Math.min(each.origin(), each.target())) + " and "
                        + portOf(Math.max(each.origin(), each.target())));
            }
        }
        found.removeAll(fallbacks);
        if (fallbacks.addAll(found)) {
            findings.fail(
                    "RDMA does not connect, and TCP took over, between " + Findings.listed(found),
                    "follow the warning on standard error, which names the cause");
        }
    }

    void compareNics(Findings findings) {
        Set<String> without = where(setup -> setup.nic() == null && !setup.lacksNicOnPurpose());
        if (setups.stream().anyMatch(setup -> setup.nic() != null) && !without.isEmpty()) {
            findings.fail(
                    "other hosts use RDMA, but not " + Findings.listed(without),
                    "run oriel info there, which says why");
        } else if (schedule.hosts.size() > 1 && !without.isEmpty()) {
            findings.warn("no host uses RDMA", "if they have NICs, run oriel info on one, which says why");
        }
        warnOfNics(
                findings,
                nic -> nic.lockableBytes() != Long.MAX_VALUE,
                "locked memory, and so the size of windows, is limited on ",
                "ulimit -l unlimited; under Slurm, LimitMEMLOCK=infinity for slurmd and PropagateResourceLimitsExcept=MEMLOCK");
        warnOfNics(
                findings,
                nic -> !nic.hasAtomics(),
                "the NIC has no atomics that work, so locks need the target's CPU, on ",
                "newer firmware or a newer NIC");
        warnOfOutliers(
                findings,
                "link rate",
                nic -> NicFacts.rate(nic.gigabitsPerSecond()),
                "reseat or replace the cable, and check the switch's port");
        warnOfOutliers(findings, "MTU", nic -> Integer.toString(nic.mtuBytes()), "give all interfaces the same MTU");
        warnOfOutliers(findings, "firmware", NicFacts::firmware, "give all NICs of one model the same firmware");
    }

    private void warnOfOutliers(Findings findings, String property, Function<NicFacts, String> value, String cure) {
        Map<String, Set<String>> portsByValue = new LinkedHashMap<>();
        for (int rank = 0; rank < setups.size(); rank++) {
            NicFacts nic = setups.get(rank).nic();
            if (nic != null) {
                portsByValue
                        .computeIfAbsent(value.apply(nic), _ -> new LinkedHashSet<>())
                        .add(portOf(rank));
            }
        }
        portsByValue.entrySet().stream()
                .max(Comparator.comparingInt(entry -> entry.getValue().size()))
                .ifPresent(usual -> portsByValue.forEach((odd, ports) -> {
                    if (!odd.equals(usual.getKey())) {
                        findings.warn(
                                "the %s is %s on others, but %s on %s"
                                        .formatted(property, usual.getKey(), odd, Findings.listed(ports)),
                                cure);
                    }
                }));
    }

    private void warnOfNics(Findings findings, Predicate<NicFacts> isAffected, String what, String cure) {
        Set<String> ports = where(setup -> setup.nic() != null && isAffected.test(setup.nic()));
        if (!ports.isEmpty()) {
            findings.warn(what + Findings.listed(ports), cure);
        }
    }

    private Set<String> where(Predicate<RankSetup> condition) {
        return IntStream.range(0, setups.size())
                .filter(rank -> condition.test(setups.get(rank)))
                .mapToObj(this::portOf)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
