package dev.oriel.bench.compare;

import static dev.oriel.bench.compare.MarkdownTable.twoPlaces;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** How well the ratios of this run agree with those of an earlier run of the same code. */
record Repeatability(List<Standings> standings, Scores earlier) {
    private record Pair(Transport transport, Case benchmark, double before, double now) {
        double factor() {
            return Math.max(before / now, now / before);
        }
    }

    String markdown() {
        List<Pair> pairs = new ArrayList<>();
        for (Standings now : standings) {
            Standings before = new Standings(now.transport(), now.field(), now.cases(), earlier);
            for (Case each : now.cases()) {
                before.ratio(each)
                        .flatMap(old -> now.ratio(each).map(ratio -> new Pair(now.transport(), each, old, ratio)))
                        .ifPresent(pairs::add);
            }
        }
        if (pairs.isEmpty()) {
            return "";
        }
        pairs.sort(Comparator.comparingDouble(Pair::factor).reversed());
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("Case", "Route", "Earlier ratio", "This ratio"));
        pairs.stream()
                .filter(pair -> pair.factor() > Outcome.NOISE)
                .forEach(pair -> rows.add(List.of(
                        "`" + pair.benchmark.name() + "`",
                        pair.transport.title(),
                        twoPlaces(pair.before),
                        twoPlaces(pair.now))));
        return String.format(
                        Locale.ROOT,
                        "%n### Beside an earlier run%n%n%d of the %d ratios agree within 10%% with an earlier run of the same"
                                + " code. The median difference is %.0f%%, and the largest %.0f%%.%n",
                        pairs.size() - (rows.size() - 1),
                        pairs.size(),
                        100 * (pairs.get(pairs.size() / 2).factor() - 1),
                        100 * (pairs.getFirst().factor() - 1))
                + (rows.size() == 1 ? "" : "\n" + MarkdownTable.of(rows));
    }
}
