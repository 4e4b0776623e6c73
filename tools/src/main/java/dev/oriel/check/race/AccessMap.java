package dev.oriel.check.race;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * For each byte and each category of access, the last such access. A new access replaces what it covers, so n accesses
 * take O(n log n) time however they overlap.
 */
final class AccessMap {
    private record Range(long end, Access access) {}

    private final Map<Access.Category, NavigableMap<Long, Range>> byCategory = new HashMap<>();
    private int size;

    /** How many ranges it holds. */
    int size() {
        return size;
    }

    /**
     * Reports the accesses here that conflict with the given one, at most one of each category.
     *
     * @param categories selects those to look at
     * @param isOrdered tells whether a conflicting access is harmless
     */
    void findConflicts(
            Access access,
            Predicate<Access.Category> categories,
            Predicate<Access> isOrdered,
            Consumer<Conflict> reporter) {
        byCategory.forEach((category, ranges) -> {
            if (category.conflictsWith(access.category) && categories.test(category)) {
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

    void add(Access access) {
        NavigableMap<Long, Range> ranges = byCategory.computeIfAbsent(access.category, _ -> new TreeMap<>());
        size -= ranges.size();
        for (int i = 0; i < access.ranges.length; i += 2) {
            erase(ranges, access.ranges[i], access.ranges[i + 1]);
            ranges.put(access.ranges[i], new Range(access.ranges[i + 1], access));
        }
        size += ranges.size();
    }

    /** Removes what later accesses have not replaced of this one. Its ranges must not have been dropped. */
    void remove(Access access) {
        NavigableMap<Long, Range> ranges = byCategory.get(access.category);
        for (int i = 0; ranges != null && i < access.ranges.length; i += 2) {
            size -= ranges.size();
            ranges.subMap(access.ranges[i], access.ranges[i + 1])
                    .values()
                    .removeIf(range -> range.access.equals(access));
            size += ranges.size();
        }
    }

    void removeIf(Predicate<Access> isOver) {
        byCategory.values().forEach(ranges -> ranges.values().removeIf(range -> isOver.test(range.access)));
        byCategory.values().removeIf(Map::isEmpty);
        size = byCategory.values().stream().mapToInt(Map::size).sum();
    }

    void clear() {
        byCategory.clear();
        size = 0;
    }

    private @Nullable Conflict firstConflict(
            NavigableMap<Long, Range> ranges, Access access, long start, long end, Predicate<Access> isOrdered) {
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
