package dev.oriel.check.race;

import dev.oriel.check.order.Stamp;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ObjIntConsumer;

/** Gathers a rank's loads and stores on one window between two calls, and hands them on as few ranges. */
final class PlainAccesses {
    /** Lines that scatter more ranges than this are pooled, since they mostly fill each other's gaps. */
    private static final int MAX_RANGES_OF_A_LINE = 1 << 10;

    private static final int MAX_RANGES_OF_A_POOL = 1 << 17;
    private static final String POOLED = "";

    record Place(int member, Touch.Kind kind, String noun, String line) {}

    private static final class Run {
        final Stamp stamp;
        final long firstByte;
        final Set<String> lines = new TreeSet<>();
        final ByteRanges bytes = new ByteRanges();
        boolean isPool;

        Run(Stamp stamp, long firstByte) {
            this.stamp = stamp;
            this.firstByte = firstByte;
        }
    }

    private final Map<Place, Run> runs = new HashMap<>();
    private final ObjIntConsumer<Touch> receiver;

    /** @param receiver takes an access, and the member whose part it touches */
    PlainAccesses(ObjIntConsumer<Touch> receiver) {
        this.receiver = receiver;
    }

    void add(Place place, Stamp now, long start, long end) {
        Run last = runs.get(place);
        // Polls stay single words.
        boolean grows = place.kind == Touch.Kind.LOAD || place.kind == Touch.Kind.STORE;
        if (last == null || !last.stamp.equals(now) || (!grows && start != last.firstByte)) {
            Run run = new Run(now, start);
            run.lines.add(place.line);
            run.bytes.add(start, end);
            runs.put(place, run);
            if (last != null) {
                handOn(place, last);
            }
            return;
        }
        last.bytes.add(start, end);
        if (last.bytes.size() > MAX_RANGES_OF_A_POOL) {
            handOn(place, last);
        } else if (last.bytes.size() > MAX_RANGES_OF_A_LINE && !last.isPool) {
            pool(place, last);
        }
    }

    void handOnAll() {
        runs.forEach(this::handOn);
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

    private void handOn(Place place, Run run) {
        Touch.Sort sort = new Touch.Sort(run.stamp.rank(), place.kind, 0);
        String lines = String.join(" or ", run.lines);
        run.bytes.drain((start, end) ->
                receiver.accept(new Touch(sort, place.noun, lines, run.stamp, new long[] {start, end}), place.member));
    }
}
