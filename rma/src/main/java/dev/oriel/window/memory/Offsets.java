package dev.oriel.window.memory;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.agrona.BitUtil;

/**
 * Hands out the offsets of a dynamic window. The range unused for longest comes first, so that a stale offset fails for
 * as long as possible. Adjacent ranges freed in one <i>generation</i> are joined, which keeps the table small.
 */
final class Offsets {
    static final long NONE = 0;

    private static final int PAGE_BYTES = 4096;
    private static final long GENERATION_BYTES = Attachments.OFFSET_LIMIT / 256;

    private record Range(long start, long end, long generation) {}

    private final TreeMap<Long, Range> free = new TreeMap<>();

    /** The range that is being handed out, from its start on. */
    private Range current = new Range(PAGE_BYTES, Attachments.OFFSET_LIMIT, -1);

    private long bytesTaken;

    /** Returns {@link #NONE} if no free range is that long. */
    long take(long bytes) {
        long room = roomFor(Math.min(bytes, Attachments.OFFSET_LIMIT));
        if (current.end - current.start < room && !moveOn(room)) {
            return NONE;
        }
        long start = current.start;
        current = new Range(start + room, current.end, current.generation);
        bytesTaken += room;
        return start;
    }

    void giveBack(long start, long bytes) {
        add(new Range(start, start + roomFor(bytes), bytesTaken / GENERATION_BYTES), false);
    }

    private boolean moveOn(long room) {
        add(current, false);
        if (oldestWith(room).isEmpty()) {
            List<Range> all = List.copyOf(free.values());
            free.clear();
            all.forEach(range -> add(range, true));
        }
        current = oldestWith(room).orElse(new Range(NONE, NONE, 0));
        return free.remove(current.start) != null;
    }

    private Optional<Range> oldestWith(long room) {
        return free.values().stream()
                .filter(range -> range.end - range.start >= room)
                .min(Comparator.comparingLong(Range::generation));
    }

    private void add(Range range, boolean joinsAll) {
        if (range.start == range.end) {
            return;
        }
        Map.Entry<Long, Range> entry = free.lowerEntry(range.start);
        Range below = entry == null ? null : entry.getValue();
        if (below != null && below.end == range.start && (joinsAll || below.generation == range.generation)) {
            range = new Range(below.start, range.end, Math.max(below.generation, range.generation));
        }
        Range above = free.get(range.end);
        if (above != null && above.generation == range.generation) {
            free.remove(above.start);
            range = new Range(range.start, above.end, range.generation);
        }
        free.put(range.start, range);
    }

    /** The gap makes an access that runs off one segment miss the next. */
    private static long roomFor(long bytes) {
        return BitUtil.align(bytes + 1, PAGE_BYTES);
    }
}
