package dev.oriel.check.race;

import dev.oriel.check.order.Timestamp;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ObjIntConsumer;

/** Collects a rank's loads and stores on one window between two calls, and merges them into few ranges. */
final class PlainAccesses {
    /** Source lines with more ranges than this share one set, since their ranges mostly fill each other's gaps. */
    private static final int MAX_RANGES_OF_A_LINE = 1 << 10;

    private static final int MAX_RANGES_OF_A_POOL = 1 << 17;
    private static final String POOLED = "";

    record Place(int member, Access.Kind kind, String noun, String line) {}

    private static final class Run {
        final Timestamp stamp;
        final long firstByte;
        final Set<String> lines = new TreeSet<>();
        final ByteRanges bytes = new ByteRanges();
        boolean isPool;

        Run(Timestamp stamp, long firstByte) {
            this.stamp = stamp;
            this.firstByte = firstByte;
        }
    }

    private final Map<Place, Run> runs = new HashMap<>();
    private final ObjIntConsumer<Access> receiver;

    /** @param receiver takes an access, and the member whose part it touches */
    PlainAccesses(ObjIntConsumer<Access> receiver) {
        this.receiver = receiver;
    }

    void add(Place place, Timestamp now, long start, long end) {
        Run last = runs.get(place);
        // Polls of different words are not merged, since each word may be a flag.
        boolean grows = place.kind == Access.Kind.LOAD || place.kind == Access.Kind.STORE;
        if (last == null || !last.stamp.equals(now) || (!grows && start != last.firstByte)) {
            Run run = new Run(now, start);
            run.lines.add(place.line);
            run.bytes.add(start, end);
            runs.put(place, run);
            if (last != null) {
                emit(place, last);
            }
            return;
        }
        last.bytes.add(start, end);
        if (last.bytes.size() > MAX_RANGES_OF_A_POOL) {
            emit(place, last);
        } else if (last.bytes.size() > MAX_RANGES_OF_A_LINE && !last.isPool) {
            pool(place, last);
        }
    }

    void emitAll() {
        runs.forEach(this::emit);
        runs.clear();
    }

    private void pool(Place place, Run run) {
        Place pooled = new Place(place.member, place.kind, place.noun, POOLED);
        Run pool = runs.get(pooled);
        if (pool == null || !pool.stamp.equals(run.stamp)) {
            run.isPool = true;
            runs.put(pooled, run);
        } else {
            pool.lines.add(place.line);
            run.bytes.drain(pool.bytes::add);
            runs.put(place, pool);
        }
    }

    private void emit(Place place, Run run) {
        Access.Category category = new Access.Category(run.stamp.rank(), place.kind, 0);
        String lines = String.join(" or ", run.lines);
        run.bytes.drain((start, end) -> receiver.accept(
                new Access(category, place.noun, lines, run.stamp, new long[] {start, end}), place.member));
    }
}
