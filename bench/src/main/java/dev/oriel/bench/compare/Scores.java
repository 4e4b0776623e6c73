package dev.oriel.bench.compare;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Every figure of a comparison, and the reasons for those that are missing. */
final class Scores {
    static final String CSV_HEADER = "transport,case,contestant,round,ns";

    private record Entry(Contestant contestant, Case benchmark) {}

    private record Turn(int round, double nanos) {}

    private final Map<Entry, List<Turn>> turns = new LinkedHashMap<>();
    private final Set<Entry> out = new HashSet<>();
    private final Map<Entry, String> faults = new LinkedHashMap<>();

    void add(Contestant contestant, Case benchmark, int round, double nanos) {
        turns.computeIfAbsent(new Entry(contestant, benchmark), _ -> new ArrayList<>())
                .add(new Turn(round, nanos));
    }

    /** Takes a contestant out of a case's later turns, and tells whether it was in. Its earlier figures still count. */
    boolean excuse(Contestant contestant, Case benchmark) {
        return out.add(new Entry(contestant, benchmark));
    }

    /** Excuses a contestant, with a reason that goes under the table. */
    void retire(Contestant contestant, Case benchmark, String reason) {
        if (excuse(contestant, benchmark)) {
            faults.put(new Entry(contestant, benchmark), reason);
        }
    }

    boolean isOut(Contestant contestant, Case benchmark) {
        return out.contains(new Entry(contestant, benchmark));
    }

    boolean hasTimed(Contestant contestant, Case benchmark, int round) {
        return turnsOf(contestant, benchmark).stream().anyMatch(turn -> turn.round == round);
    }

    boolean hasOrielFailed() {
        return faults.keySet().stream().anyMatch(entry -> entry.contestant.isOriel());
    }

    /** Why figures of some contestants are missing, as a list to put under their table. */
    String notes(List<Contestant> contestants, List<Case> cases) {
        String notes = faults.entrySet().stream()
                .filter(fault ->
                        contestants.contains(fault.getKey().contestant) && cases.contains(fault.getKey().benchmark))
                .map(fault -> "- %s, `%s`: %s.\n"
                        .formatted(
                                fault.getKey().contestant.name(),
                                fault.getKey().benchmark.name(),
                                fault.getValue()))
                .collect(Collectors.joining());
        return notes.isEmpty() ? "" : "\n" + notes;
    }

    /**
     * The geometric mean of the faster half of the turns. Any one quantile would jump between a machine's fast and slow
     * states, and the slower half holds its stalls.
     */
    Optional<Double> nanos(Contestant contestant, Case benchmark) {
        List<Turn> all = turnsOf(contestant, benchmark);
        return all.stream()
                .mapToDouble(turn -> Math.log(turn.nanos))
                .sorted()
                .limit(Math.ceilDiv(all.size(), 2))
                .average()
                .stream()
                .mapToObj(Math::exp)
                .findAny();
    }

    /** Every turn's time, in order. */
    String csv() {
        StringBuilder rows = new StringBuilder(CSV_HEADER + "\n");
        turns.forEach((entry, all) -> all.forEach(turn -> rows.append("%s,%s,%s,%s,%s\n"
                .formatted(
                        entry.contestant.transport(),
                        entry.benchmark.name(),
                        entry.contestant.name(),
                        turn.round,
                        turn.nanos))));
        return rows.toString();
    }

    /** Reads what {@link #csv} wrote. It passes over the rows of other contestants and cases. */
    static Scores read(List<String> rows, List<Contestant> contestants, List<Case> cases) {
        Scores scores = new Scores();
        for (Contestant contestant : contestants) {
            for (Case each : cases) {
                String start = "%s,%s,%s,".formatted(contestant.transport(), each.name(), contestant.name());
                rows.stream()
                        .filter(row -> row.startsWith(start))
                        .map(row -> row.substring(start.length()).split(",", 2))
                        .forEach(rest ->
                                scores.add(contestant, each, Integer.parseInt(rest[0]), Double.parseDouble(rest[1])));
            }
        }
        return scores;
    }

    private List<Turn> turnsOf(Contestant contestant, Case benchmark) {
        return turns.getOrDefault(new Entry(contestant, benchmark), List.of());
    }
}
