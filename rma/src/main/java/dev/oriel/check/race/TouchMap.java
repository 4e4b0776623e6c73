package dev.oriel.check.race;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * For each byte and each sort of access, the last one. An access replaces what it covers, so n of them take O(n log n)
 * time however they overlap.
 */
final class TouchMap {
    private record Range(long end, Touch access) {}

    private final Map<Touch.Sort, NavigableMap<Long, Range>> bySort = new HashMap<>();
    private int size;

    /** How many ranges it holds. */
    int size() {
        return size;
    }

    /**
     * Reports the accesses here that conflict with the given one, at most one of each sort.
     *
     * @param sorts those to look at
     * @param isOrdered tells whether an access is harmless all the same
     */
    void findConflicts(
            Touch access, Predicate<Touch.Sort> sorts, Predicate<Touch> isOrdered, Consumer<Conflict> reporter) {
        bySort.forEach((sort, ranges) -> {
            if (sort.conflictsWith(access.sort) && sorts.test(sort)) {
                for (int i = 0; i < access.ranges.length; i += 2) {
                    Conflict conflict =
                            firstConflict(ranges, access, access.ranges[i], access.ranges[i + 1], isOrdered);
                    if (conflict != null) {
                        reporter.accept(conflict);
                        return;
                    }
                }
            }
        });
    }

    void add(Touch access) {
        NavigableMap<Long, Range> ranges = bySort.computeIfAbsent(access.sort, _ -> new TreeMap<>());
        size -= ranges.size();
        for (int i = 0; i < access.ranges.length; i += 2) {
            erase(ranges, access.ranges[i], access.ranges[i + 1]);
            ranges.put(access.ranges[i], new Range(access.ranges[i + 1], access));
        }
        size += ranges.size();
    }

    /** Forgets what is left of an access that still has its ranges. */
    void remove(Touch access) {
        NavigableMap<Long, Range> ranges = bySort.get(access.sort);
        for (int i = 0; ranges != null && i < access.ranges.length; i += 2) {
            size -= ranges.size();
            ranges.subMap(access.ranges[i], access.ranges[i + 1])
                    .values()
                    .removeIf(range -> range.access.equals(access));
            size += ranges.size();
        }
    }

    void removeIf(Predicate<Touch> isOver) {
        bySort.values().forEach(ranges -> ranges.values().removeIf(range -> isOver.test(range.access)));
        bySort.values().removeIf(Map::isEmpty);
        size = bySort.values().stream().mapToInt(Map::size).sum();
    }

    void clear() {
        bySort.clear();
        size = 0;
    }

    private @Nullable Conflict firstConflict(
            NavigableMap<Long, Range> ranges, Touch access, long start, long end, Predicate<Touch> isOrdered) {
        for (var found = overlap(ranges, start, end); found != null; found = overlap(ranges, start, found.getKey())) {
            Range range = found.getValue();
            if (range.access.done) {
                ranges.remove(found.getKey());
                size--;
            } else if (!isOrdered.test(range.access)) {
                return new Conflict(range.access, access, Math.max(start, found.getKey()), Math.min(end, range.end));
            }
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
