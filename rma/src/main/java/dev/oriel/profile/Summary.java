package dev.oriel.profile;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;

/** The parts of a job, summed up. */
final class Summary {
    /** A wait is worth a name if it is at least this fraction of its line's time. */
    private static final int NOTABLE = 5;

    /** From so many threads at once on, the headline explains why the table's times exceed the job's. */
    private static final double OVERLAP = 1.05;

    /**
     * One call at one line, over the ranks that made it.
     *
     * @param waitedFor a rank, or negative
     */
    record Line(
            String line,
            String call,
            long count,
            long bytes,
            long nanos,
            int ranks,
            long leastNanos,
            long mostNanos,
            int slowest,
            int waitedFor) {}

    private record Key(String line, String call) {}

    final List<Part> parts;
    final int ranks;
    final long endNanos;

    /** The largest time first. */
    final List<Line> lines = new ArrayList<>();

    Summary(List<Part> found) {
        ranks = found.getFirst().ranks();
        endNanos = found.stream().mapToLong(Part::endNanos).max().orElseThrow();
        List<Part> sorted = found.stream()
                .filter(part -> part.ranks() == ranks)
                .sorted(Comparator.comparingInt(Part::rank))
                .toList();
        parts = isWhole(sorted) ? sorted.stream().map(this::withClosing).toList() : sorted;
        Map<Key, Map<Integer, Part.Row>> byKey = new LinkedHashMap<>();
        Map<String, Map<Integer, Long>> nanosByCollective = new HashMap<>();
        for (Part part : parts) {
            for (Part.Row row : part.rows()) {
                byKey.computeIfAbsent(new Key(row.line(), row.call()), _ -> new TreeMap<>())
                        .put(part.rank(), row);
                nanosByCollective
                        .computeIfAbsent(row.call(), _ -> new TreeMap<>())
                        .merge(part.rank(), row.nanos(), Long::sum);
            }
        }
        byKey.forEach((key, rows) -> lines.add(lineOf(key, rows, requireNonNull(nanosByCollective.get(key.call)))));
        lines.sort(Comparator.comparingLong(Line::nanos).reversed());
    }

    boolean isWhole() {
        return isWhole(parts);
    }

    /** The first sentence of a report. */
    String headline() {
        long inOriel = parts.stream().mapToLong(Part::nanosInOriel).sum();
        long lived = parts.stream().mapToLong(Part::endNanos).sum();
        long ofCalls = parts.stream().mapToLong(Part::nanosOfCalls).sum();
        long unclosed = parts.stream().filter(part -> part.closedAt().isEmpty()).count();
        return "%d %s for %s, %d%% of that in Oriel."
                        .formatted(
                                ranks,
                                ranks == 1 ? "rank ran" : "ranks ran",
                                ProfileTable.time(endNanos),
                                Math.round(100.0 * inOriel / Math.max(1, lived)))
                + (ofCalls <= OVERLAP * inOriel
                        ? ""
                        : String.format(
                                Locale.ROOT,
                                " In that time a rank had %.1f threads in Oriel on average, and the table adds up their times.",
                                (double) ofCalls / inOriel))
                + (unclosed == 0
                        ? ""
                        : " " + unclosed + " of them did not close the world, and count until their last save.")
                + (parts.size() == ranks
                        ? ""
                        : " " + (ranks - parts.size())
                                + " of them left nothing: they ended at once, or do not share the folder.");
    }

    private boolean isWhole(List<Part> all) {
        return all.size() == ranks
                && all.stream().noneMatch(part -> part.closedAt().isEmpty());
    }

    /** A rank saves before it closes the world, where it then waits for the last one. */
    private Part withClosing(Part part) {
        long nanos = endNanos - part.endNanos();
        List<Part.Row> rows = new ArrayList<>(part.rows());
        List<Part.Event> events = new ArrayList<>(part.events());
        long thread = events.isEmpty()
                ? 0
                : events.stream().mapToLong(Part.Event::thread).min().orElseThrow();
        events.add(new Part.Event(rows.size(), thread, part.endNanos(), nanos, 0));
        rows.add(new Part.Row(part.closedAt(), "close of the world", true, 1, 0, nanos, Map.of()));
        return new Part(
                part.rank(),
                endNanos,
                part.nanosInOriel() + nanos,
                part.closedAt(),
                rows,
                part.bytesTo(),
                part.bytesFrom(),
                events);
    }

    /** @param nanosInCall by rank, for this call at any line */
    private static Line lineOf(Key key, Map<Integer, Part.Row> rows, Map<Integer, Long> nanosInCall) {
        Map<Integer, Long> nanos = new TreeMap<>();
        Map<Integer, Long> waited = new TreeMap<>();
        rows.forEach((rank, row) -> {
            nanos.put(rank, row.nanos());
            row.waitedNanos().forEach((other, time) -> waited.merge(other, time, Long::sum));
        });
        LongSummaryStatistics spread =
                nanos.values().stream().mapToLong(Long::longValue).summaryStatistics();
        int waitedFor = -1;
        if (rows.values().iterator().next().isCollective()) {
            // The last to arrive waits least. It may make the call at another line.
            var least = Collections.min(
                    (rows.size() < nanosInCall.size() ? nanosInCall : nanos).entrySet(), Map.Entry.comparingByValue());
            waitedFor = spread.getMax() - least.getValue() > spread.getMax() / NOTABLE ? least.getKey() : -1;
        } else if (!waited.isEmpty()) {
            var most = Collections.max(waited.entrySet(), Map.Entry.comparingByValue());
            waitedFor = waited.values().stream().mapToLong(Long::longValue).sum() > spread.getSum() / NOTABLE
                    ? most.getKey()
                    : -1;
        }
        return new Line(
                key.line,
                key.call,
                rows.values().stream().mapToLong(Part.Row::count).sum(),
                rows.values().stream().mapToLong(Part.Row::bytes).sum(),
                spread.getSum(),
                rows.size(),
                spread.getMin(),
                spread.getMax(),
                Collections.max(nanos.entrySet(), Map.Entry.comparingByValue()).getKey(),
                waitedFor);
    }
}
