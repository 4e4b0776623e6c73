package dev.oriel.verify;

import dev.oriel.Route;
import dev.oriel.rdma.NicFacts;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the hosts and pairs that are much slower than the others on their route, or than their links. */
record Slowness(Cluster cluster, List<Speed> speeds) {
    /** A pair is slow beyond these factors. A longer way through the fabric alone stays within them. */
    private static final double LATENCY_FACTOR = 3;

    private static final double BANDWIDTH_FACTOR = 1.8;

    static double quantile(List<Speed> speeds, ToDoubleFunction<Speed> figure, double fraction) {
        return speeds.stream().mapToDouble(figure).sorted().toArray()[(int) Math.round(fraction * (speeds.size() - 1))];
    }

    void addTo(Findings findings) {
        for (Route route : Route.values()) {
            List<Speed> all =
                    speeds.stream().filter(speed -> speed.route() == route).toList();
            if (!all.isEmpty()) {
                compare(all, route, findings);
            }
        }
    }

    /**
     * Compares with the best quartile and not the median, since one bad host of three slows two thirds of the pairs.
     */
    private void compare(List<Speed> all, Route route, Findings findings) {
        double latency = quantile(all, Speed::latencyMicros, 0.25);
        double bandwidth = quantile(all, Speed::gigabitsPerSecond, 0.75);
        Predicate<Speed> isSlow = speed -> speed.latencyMicros() > LATENCY_FACTOR * latency
                || speed.gigabitsPerSecond() < bandwidth / BANDWIDTH_FACTOR;
        String usual = ", where others have " + figures(latency, bandwidth);
        Map<String, List<Speed>> byEnd = new LinkedHashMap<>();
        all.forEach(speed -> endsOf(speed)
                .forEach(end ->
                        byEnd.computeIfAbsent(end, _ -> new ArrayList<>()).add(speed)));
        Set<Speed> unexplained = all.stream().filter(isSlow).collect(Collectors.toCollection(LinkedHashSet::new));
        byEnd.forEach((end, own) -> {
            // Each partner gives two measurements, one in each direction. With only one partner, either end could be at
            // fault.
            if (own.size() > (route == Route.SHARED_MEMORY ? 1 : 2)
                    && own.stream().allMatch(isSlow)) {
                own.forEach(unexplained::remove);
                findings.warn(
                        "%s is slow by %s with every partner: %s%s"
                                .formatted(
                                        end,
                                        Cluster.nameOf(route),
                                        figures(
                                                quantile(own, Speed::latencyMicros, 0.5),
                                                quantile(own, Speed::gigabitsPerSecond, 0.5)),
                                        usual),
                        "look there for other jobs, a slow CPU governor, a bad cable, and a NIC in a narrow PCIe slot (lspci -vv)");
            }
        });
        if (!unexplained.isEmpty()) {
            findings.warn(
                    "%s is slow %s%s"
                            .formatted(
                                    Cluster.nameOf(route),
                                    Findings.listed(unexplained.stream()
                                            .map(speed -> cluster.pair(speed.origin(), speed.target()) + " ("
                                                    + figures(speed.latencyMicros(), speed.gigabitsPerSecond()) + ")")
                                            .toList()),
                                    usual),
                    "run again, to rule out other jobs; then check the error counters of the switches between them");
        }
        double linkRate = quantile(
                all, speed -> Math.min(cluster.linkRateOf(speed.origin()), cluster.linkRateOf(speed.target())), 0.5);
        if (route == Route.RDMA && bandwidth < linkRate / BANDWIDTH_FACTOR) {
            findings.warn(
                    String.format(
                            Locale.ROOT, "RDMA reaches %.2f Gbit/s on links of %s", bandwidth, NicFacts.rate(linkRate)),
                    "check the width of the PCIe slots, bind the ranks near their NICs, and try ORIEL_RDMA_RELAXED_ORDERING=on;"
                            + " on RoCE, set ORIEL_RDMA_TRAFFIC_CLASS to the class that the switches make lossless");
        }
    }

    private Stream<String> endsOf(Speed speed) {
        return IntStream.of(speed.origin(), speed.target())
                .mapToObj(rank -> speed.route() == Route.RDMA ? cluster.portOf(rank) : cluster.hostOf(rank))
                .distinct();
    }

    private static String figures(double latencyMicros, double gigabitsPerSecond) {
        return String.format(Locale.ROOT, "%.2f us and %.2f Gbit/s", latencyMicros, gigabitsPerSecond);
    }
}
