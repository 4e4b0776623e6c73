package dev.oriel.rdma;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Divides a host's best ports among its ranks: each takes the nearest, and of those the one that the fewest ranks
 * before it took. Every rank works out the same plan by itself.
 *
 * <p>A rank has one port, so all ports in use must reach each other. Ports that are equally good may be on separate
 * fabrics, which {@link PortTrial} finds out. Hosts are taken to be cabled alike, so it does that within the host: a
 * port that cannot reach the first one is left out.
 */
final class PortChoice {
    /** A port, and why a rank takes it. */
    record Choice(LocalPort port, String reason) {}

    private final List<LocalPort> candidates;
    private final List<LocalPort> best;
    private final BiFunction<LocalPort, LocalPort, Optional<String>> obstacleBetween;
    private final Map<LocalPort, Optional<String>> obstacles = new LinkedHashMap<>();

    /**
     * @param candidates best first, and not empty
     * @param obstacleBetween tries to connect two ports, and says why that fails
     */
    PortChoice(List<LocalPort> candidates, BiFunction<LocalPort, LocalPort, Optional<String>> obstacleBetween) {
        this.candidates = candidates;
        this.obstacleBetween = obstacleBetween;
        best = candidates.stream()
                .filter(port -> PortSurvey.BEST_PORT_FIRST.compare(port, candidates.getFirst()) == 0)
                .toList();
    }

    /** Returns a choice for each rank, given the processors that each may use. */
    List<Choice> plan(List<BitSet> cpusOfRanks) {
        List<Choice> plan = new ArrayList<>();
        int[] users = new int[best.size()];
        for (BitSet cpus : cpusOfRanks) {
            // Lazy, so that only the ports that a rank would take are tried.
            LocalPort port = best.stream()
                    .sorted(Comparator.comparingLong((LocalPort each) -> -each.countNear(cpus))
                            .thenComparingInt(each -> users[best.indexOf(each)]))
                    .filter(this::isReachable)
                    .findFirst()
                    .orElseThrow();
            users[best.indexOf(port)]++;
            plan.add(new Choice(port, reasonFor(port, cpus)));
        }
        return plan;
    }

    /** The last rank's choice, and then the ports to try if that does not open. */
    List<LocalPort> preferences(List<BitSet> cpusOfRanks) {
        if (best.size() == 1) {
            return candidates;
        }
        return Stream.concat(Stream.of(plan(cpusOfRanks).getLast().port()), candidates.stream())
                .distinct()
                .toList();
    }

    /** Why each port that has been tried is left out. */
    List<String> leftOut() {
        List<String> lines = new ArrayList<>();
        obstacles.forEach((port, obstacle) -> obstacle.ifPresent(
                cause -> lines.add("%s does not reach %s: %s".formatted(port, best.getFirst(), cause))));
        return lines;
    }

    private boolean isReachable(LocalPort port) {
        return port.equals(best.getFirst())
                || obstacles
                        .computeIfAbsent(port, _ -> obstacleBetween.apply(port, best.getFirst()))
                        .isEmpty();
    }

    private String reasonFor(LocalPort port, BitSet cpus) {
        if (best.size() == 1) {
            return candidates.size() == 1 ? "the only usable port" : advantageOver(candidates.get(1));
        }
        List<LocalPort> reachable = best.stream()
                .filter(each -> obstacles.getOrDefault(each, Optional.empty()).isEmpty())
                .toList();
        long asNear = reachable.stream()
                .filter(each -> each.countNear(cpus) == port.countNear(cpus))
                .count();
        if (reachable.size() == 1) {
            return "the first of %d that do not reach each other".formatted(best.size());
        }
        if (asNear == 1) {
            return "the nearest to its CPUs";
        }
        return "its turn among the %d %s"
                .formatted(asNear, asNear < reachable.size() ? "nearest to its CPUs" : "that are as fast and as near");
    }

    private String advantageOver(LocalPort second) {
        LocalPort first = best.getFirst();
        if (first.gigabitsPerSecond() > second.gigabitsPerSecond()) {
            return "the fastest port";
        }
        return first.port().isEthernet() ? "the port with the best address" : "InfiniBand comes before Ethernet";
    }
}
