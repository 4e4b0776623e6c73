package dev.oriel.bench.compare;

import dev.oriel.bench.Units;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** How long Oriel takes to reach its speed, each time in a fresh job. C has no ramp, so there are no peers here. */
final class Ramps {
    private static final List<String> CASES = List.of("put8", "pscwput", "acc64k", "allreduce1m");
    private static final double TARGET_NANOS = 1e9;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private record Key(Transport transport, String name) {}

    private record Ramp(double nanos, double firstNanos, double finalNanos) {
        /** From a row of {@code oriel bench --ramp --csv}. */
        static Optional<Ramp> parse(String name, String line) {
            String[] fields = line.split(",", -1);
            return fields.length == 4 && fields[0].equals(name)
                    ? Optional.of(new Ramp(
                            Double.parseDouble(fields[1]),
                            Double.parseDouble(fields[2]),
                            Double.parseDouble(fields[3])))
                    : Optional.empty();
        }
    }

    private final Map<Key, List<Ramp>> ramps = new LinkedHashMap<>();

    /** Times the ramps of those cases that are also in {@link #CASES}. */
    Ramps(OrielJobs oriel, Collection<Transport> transports, List<Case> cases, int rounds, PrintWriter log)
            throws IOException, InterruptedException {
        List<String> names =
                CASES.stream().filter(Case.namesOf(cases)::contains).toList();
        for (int round = 1; round <= rounds && !names.isEmpty(); round++) {
            System.err.printf("round %d, ramps%n", round);
            for (Transport transport : transports) {
                for (String name : names) {
                    try (Job job = new Job(oriel.ramp(transport, name), log)) {
                        Ramp ramp = job.await(line -> Ramp.parse(name, line), TIMEOUT)
                                .orElseThrow(() -> new IOException("the ramp of " + name + " failed; see compare.log"));
                        ramps.computeIfAbsent(new Key(transport, name), _ -> new ArrayList<>())
                                .add(ramp);
                    }
                }
            }
        }
        ramps.values().forEach(all -> all.sort(Comparator.comparingDouble(Ramp::nanos)));
    }

    String markdown() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("Case", "Route", "First steps", "Final", "Ramp", "Range", "Target", "Met"));
        ramps.forEach((key, all) -> {
            Ramp median = medianOf(all);
            rows.add(List.of(
                    "`" + key.name + "`",
                    key.transport.title(),
                    Units.time(median.firstNanos),
                    Units.time(median.finalNanos),
                    seconds(median.nanos) + " s",
                    seconds(all.getFirst().nanos) + "-" + seconds(all.getLast().nanos),
                    seconds(TARGET_NANOS) + " s",
                    median.nanos <= TARGET_NANOS ? "yes" : "**no**"));
        });
        return ramps.isEmpty() ? "" : "\n### From a cold start\n\n" + MarkdownTable.of(rows);
    }

    /** A paragraph for the README. */
    String summary() {
        DoubleSummaryStatistics all = ramps.values().stream()
                .mapToDouble(each -> medianOf(each).nanos)
                .summaryStatistics();
        return "\nThe JIT needs a moment: from a cold start, an operation takes %s to %s s to come within twice its final time.\n"
                .formatted(seconds(all.getMin()), seconds(all.getMax()));
    }

    private static Ramp medianOf(List<Ramp> sorted) {
        return sorted.get(sorted.size() / 2);
    }

    private static String seconds(double nanos) {
        return String.format(Locale.ROOT, "%.1f", nanos / 1e9);
    }
}
