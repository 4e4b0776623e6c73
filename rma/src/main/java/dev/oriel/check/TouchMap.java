package dev.oriel.check;

import java.util.EnumMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * For each byte of a target and each kind of access, the last one. An access replaces what it covers, so n of them take
 * O(n log n) time however they overlap.
 */
final class TouchMap {
    private record Range(long end, Touch access) {}

    private final Map<Touch.Kind, NavigableMap<Long, Range>> byKind = new EnumMap<>(Touch.Kind.class);

    /** Finds an access here that is not done and conflicts with the given one. */
    Optional<Conflict> conflictWith(Touch access) {
        for (var entry : byKind.entrySet()) {
            if (entry.getKey().conflictsWith(access.kind)) {
                for (int i = 0; i < access.ranges.length; i += 2) {
                    Conflict conflict = firstOverlap(entry.getValue(), access, access.ranges[i], access.ranges[i + 1]);
                    if (conflict != null) {
                        return Optional.of(conflict);
                    }
                }
            }
        }
        return Optional.empty();
    }

    void add(Touch access) {
        NavigableMap<Long, Range> ranges = byKind.computeIfAbsent(access.kind, _ -> new TreeMap<>());
        for (int i = 0; i < access.ranges.length; i += 2) {
            erase(ranges, access.ranges[i], access.ranges[i + 1]);
            ranges.put(access.ranges[i], new Range(access.ranges[i + 1], access));
        }
    }

    /** Forgets accesses of one kind, where they overlap the given one. */
    void forget(Touch.Kind kind, Touch where) {
        NavigableMap<Long, Range> ranges = byKind.get(kind);
        for (int i = 0; ranges != null && i < where.ranges.length; i += 2) {
            erase(ranges, where.ranges[i], where.ranges[i + 1]);
        }
    }

    void forget(Touch.Kind kind) {
        byKind.remove(kind);
    }

    private static @Nullable Conflict firstOverlap(
            NavigableMap<Long, Range> ranges, Touch access, long start, long end) {
        for (var found = overlap(ranges, start, end); found != null; found = overlap(ranges, start, end)) {
            Range range = found.getValue();
            if (!range.access.done) {
                return new Conflict(range.access, access, Math.max(start, found.getKey()), Math.min(end, range.end));
            }
            ranges.remove(found.getKey());
        }
        return null;
    }

    private static void erase(NavigableMap<Long, Range> ranges, long start, long end) {
        for (var found = overlap(ranges, start, end); found != null; found = overlap(ranges, start, end)) {
            Range range = found.getValue();
            ranges.remove(found.getKey());
            if (found.getKey() < start) {
                ranges.put(found.getKey(), new Range(start, range.access));
            }
            if (range.end > end) {
                ranges.put(end, range);
            }
        }
    }

    /** Ranges are disjoint, so if any overlaps, the last that starts before the end does. */
    private static Map.@Nullable Entry<Long, Range> overlap(NavigableMap<Long, Range> ranges, long start, long end) {
        var last = ranges.lowerEntry(end);
        return last != null && last.getValue().end > start ? last : null;
    }
}
