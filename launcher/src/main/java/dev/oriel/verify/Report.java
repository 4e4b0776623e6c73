package dev.oriel.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.rdma.NicFacts;
import dev.oriel.settings.Setting;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints what rank 0 has gathered, and at the end what is wrong. */
final class Report {
    private static final int MAX_EXAMPLES = 6;

    private final PrintStream out;
    private final Findings findings = new Findings();
    private final List<Speed> speeds = new ArrayList<>();
    private @Nullable Cluster cluster;

    Report(PrintStream out) {
        this.out = out;
    }

    void begin(Settings settings, Schedule schedule, List<RankSetup> setups) {
        cluster = new Cluster(schedule, setups);
        String version = Objects.toString(Report.class.getPackage().getImplementationVersion(), "(unpackaged)");
        out.printf(
                "oriel %s verifies %s on %s%n",
                version, counted(setups.size(), "rank"), counted(schedule.hosts.size(), "host"));
        Setting.ALL.stream()
                .filter(setting -> !settings.get(setting.name()).equals(setting.defaultText()))
                .forEach(setting -> out.println(setting.variable() + "=" + settings.get(setting.name())));
        out.println("\nHosts");
        for (List<Integer> ranks : schedule.hosts) {
            out.printf(
                    "  %s, %s: %s%n",
                    cluster.hostOf(ranks.getFirst()),
                    counted(ranks.size(), "rank"),
                    setups.get(ranks.getFirst()).software());
            ranks.stream()
                    .map(rank -> describe(setups.get(rank).nic()))
                    .distinct()
                    .forEach(nic -> out.println("    " + nic));
        }
        cluster.compareNics(findings);
        out.println("\nChecks");
    }

    private static String describe(@Nullable NicFacts nic) {
        if (nic == null) {
            return "no RDMA NIC in use";
        }
        return nic.port() + ": "
                + Stream.of(
                                nic.model(),
                                nic.firmware().isEmpty() ? "" : "firmware " + nic.firmware(),
                                nic.gigabitsPerSecond() == 0 ? "" : NicFacts.rate(nic.gigabitsPerSecond()),
                                nic.address(),
                                "MTU " + nic.mtuBytes(),
                                nic.hasAtomics() ? "atomics" : "no atomics",
                                nic.hasRelaxedOrdering() ? "relaxed ordering" : "strict ordering")
                        .filter(fact -> !fact.isEmpty())
                        .collect(joining(", "));
    }

    void add(List<Trials> all) {
        for (Rule rule : Rule.values()) {
            List<Trials> trials =
                    all.stream().filter(each -> each.rule() == rule).toList();
            if (trials.isEmpty()) {
                continue;
            }
            List<Trials> broken =
                    trials.stream().filter(each -> each.violations() > 0).toList();
            List<Route> routes =
                    trials.stream().map(Trials::route).distinct().sorted().toList();
            out.printf(
                    Locale.ROOT,
                    "  %-7s %-44s %,9d times, by %s%n",
                    broken.isEmpty() ? "ok" : "FAILED",
                    rule.statement,
                    trials.stream().mapToLong(Trials::trials).sum(),
                    routes.stream().map(Cluster::nameOf).collect(joining(", ")));
            broken.stream()
                    .limit(MAX_EXAMPLES)
                    .forEach(each -> out.printf(
                            "            %s: %d of %d; %s%n",
                            cluster().pair(each.origin(), each.target()),
                            each.violations(),
                            each.trials(),
                            each.example()));
            if (!broken.isEmpty()) {
                boolean onRdma = broken.stream()
                        .anyMatch(each -> each.origin() == Trials.SEVERAL
                                ? routes.contains(Route.RDMA)
                                : each.route() == Route.RDMA);
                findings.fail(
                        "\"" + rule.statement + "\" does not hold " + cluster().whereBroken(broken), rule.cure(onRdma));
            }
        }
        cluster().findFallbacks(all, findings);
    }

    void addSpeeds(List<Speed> measured) {
        speeds.addAll(measured);
    }

    /** Returns whether nothing failed. */
    boolean conclude() {
        out.println(
                "\nSpeed: the median over each host's partners, of a put of 8 bytes with its flush and of puts of 1 MiB");
        Map<List<String>, List<Speed>> rows = new LinkedHashMap<>();
        for (Speed speed : speeds) {
            String origin = speed.route() == Route.RDMA
                    ? cluster().portOf(speed.origin())
                    : cluster().hostOf(speed.origin());
            rows.computeIfAbsent(List.of(origin, Cluster.nameOf(speed.route())), _ -> new ArrayList<>())
                    .add(speed);
        }
        int width = rows.keySet().stream()
                .mapToInt(key -> key.getFirst().length())
                .max()
                .orElse(1);
        rows.forEach((key, row) -> out.printf(
                Locale.ROOT,
                "  %-" + width + "s  %-5s %10.2f us %9.2f Gbit/s%n",
                key.getFirst(),
                key.getLast(),
                Slowness.quantile(row, Speed::latencyMicros, 0.5),
                Slowness.quantile(row, Speed::gigabitsPerSecond, 0.5)));
        new Slowness(cluster(), speeds).addTo(findings);
        return findings.print(out);
    }

    private Cluster cluster() {
        return requireNonNull(cluster);
    }

    static String counted(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }
}
