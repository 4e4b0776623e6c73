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

/** The profiles of all ranks, merged. */
final class Summary {
    /** The table names the rank that was waited for only if the wait is more than the line's time divided by this. */
    private static final int NOTABLE = 5;

    /**
     * With more threads in calls at once than this, on average, the headline explains why the table's times exceed the
     * job's.
     */
    private static final double OVERLAP = 1.05;

    /**
     * The totals of one kind of call at one source line, over the ranks that made it.
     *
     * @param waitedFor the rank that was mostly waited for, or a negative number if there is none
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

    final List<RankProfile> profiles;
    final int ranks;
    final long endNanos;

    /** The largest time first. */
    final List<Line> lines = new ArrayList<>();

    Summary(List<RankProfile> found) {
        ranks = found.getFirst().ranks();
        endNanos = found.stream().mapToLong(RankProfile::endNanos).max().orElseThrow();
        List<RankProfile> sorted = found.stream()
                .filter(profile -> profile.ranks() == ranks)
                .sorted(Comparator.comparingInt(RankProfile::rank))
                .toList();
        profiles = isComplete(sorted) ? sorted.stream().map(this::withClosing).toList() : sorted;
        Map<Key, Map<Integer, RankProfile.Row>> byKey = new LinkedHashMap<>();
        Map<String, Map<Integer, Long>> nanosByCollective = new HashMap<>();
        for (RankProfile profile : profiles) {
            for (RankProfile.Row row : profile.rows()) {
                byKey.computeIfAbsent(new Key(row.line(), row.call()), _ -> new TreeMap<>())
                        .put(profile.rank(), row);
                nanosByCollective
                        .computeIfAbsent(row.call(), _ -> new TreeMap<>())
                        .merge(profile.rank(), row.nanos(), Long::sum);
            }
        }
        byKey.forEach((key, rows) -> lines.add(lineOf(key, rows, requireNonNull(nanosByCollective.get(key.call)))));
        lines.sort(Comparator.comparingLong(Line::nanos).reversed());
    }

    boolean isComplete() {
        return isComplete(profiles);
    }

    /** The first sentence of a report. */
    String headline() {
        long inOriel = profiles.stream().mapToLong(RankProfile::nanosInOriel).sum();
        long lived = profiles.stream().mapToLong(RankProfile::endNanos).sum();
        long ofCalls = profiles.stream().mapToLong(RankProfile::nanosOfCalls).sum();
        long unclosed = profiles.stream()
                .filter(profile -> profile.closedAt().isEmpty())
                .count();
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
                + (profiles.size() == ranks
                        ? ""
                        : " " + (ranks - profiles.size())
                                + " of them left nothing: they ended at once, or do not share the folder.");
    }

    private boolean isComplete(List<RankProfile> all) {
        return all.size() == ranks
                && all.stream().noneMatch(profile -> profile.closedAt().isEmpty());
    }

    /** Adds a row for closing the world. A rank saves before that call, and then waits in it for the last rank. */
    private RankProfile withClosing(RankProfile profile) {
        long nanos = endNanos - profile.endNanos();
        List<RankProfile.Row> rows = new ArrayList<>(profile.rows());
        List<RankProfile.Event> events = new ArrayList<>(profile.events());
        long thread = events.isEmpty()
                ? 0
                : events.stream().mapToLong(RankProfile.Event::thread).min().orElseThrow();
        events.add(new RankProfile.Event(rows.size(), thread, profile.endNanos(), nanos, 0));
        rows.add(new RankProfile.Row(profile.closedAt(), "close of the world", true, 1, 0, nanos, Map.of()));
        return new RankProfile(
                profile.rank(),
                endNanos,
                profile.nanosInOriel() + nanos,
                profile.closedAt(),
                rows,
                profile.bytesTo(),
                profile.bytesFrom(),
                events);
    }

    /** @param nanosInCall by rank, for this call at any line */
    private static Line lineOf(Key key, Map<Integer, RankProfile.Row> rows, Map<Integer, Long> nanosInCall) {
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
                rows.values().stream().mapToLong(RankProfile.Row::count).sum(),
                rows.values().stream().mapToLong(RankProfile.Row::bytes).sum(),
                spread.getSum(),
                rows.size(),
                spread.getMin(),
                spread.getMax(),
                Collections.max(nanos.entrySet(), Map.Entry.comparingByValue()).getKey(),
                waitedFor);
    }
}
