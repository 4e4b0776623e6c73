package dev.oriel.window.memory;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.agrona.BitUtil;

/**
 * Hands out the offsets of a dynamic window. The longest unused comes first, so that a stale offset misses for as long
 * as it can. Time is counted in eras, within which free neighbours are joined; that bounds the memory.
 */
final class Offsets {
    static final long NONE = 0;

    private static final int PAGE_BYTES = 4096;
    private static final long ERA_BYTES = Attachments.OFFSET_LIMIT / 256;

    private record Range(long start, long end, long era) {}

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
        current = new Range(start + room, current.end, current.era);
        bytesTaken += room;
        return start;
    }

    void giveBack(long start, long bytes) {
        add(new Range(start, start + roomFor(bytes), bytesTaken / ERA_BYTES), false);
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
                .min(Comparator.comparingLong(Range::era));
    }

    private void add(Range range, boolean joinsEras) {
        if (range.start == range.end) {
            return;
        }
        Map.Entry<Long, Range> entry = free.lowerEntry(range.start);
        Range below = entry == null ? null : entry.getValue();
        if (below != null && below.end == range.start && (joinsEras || below.era == range.era)) {
            range = new Range(below.start, range.end, Math.max(below.era, range.era));
        }
        Range above = free.get(range.end);
        if (above != null && above.era == range.era) {
            free.remove(above.start);
            range = new Range(range.start, above.end, range.era);
        }
        free.put(range.start, range);
    }

    /** The gap makes an access that runs off one segment miss the next. */
    private static long roomFor(long bytes) {
        return BitUtil.align(bytes + 1, PAGE_BYTES);
    }
}
