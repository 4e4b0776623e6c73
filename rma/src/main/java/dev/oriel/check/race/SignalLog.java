package dev.oriel.check.race;

import static java.util.Objects.requireNonNull;

import dev.oriel.check.order.Clock;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/** The signals that origins have announced to one part. Each completes its origin's writes once the owner has seen it. */
final class SignalLog {
    /** Beyond so many that no one has waited for, the oldest counts as seen. */
    private static final int MAX_UNSEEN = 1024;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Raised(int origin, long[] clock, Moment seen) {}

    private static final class Counter {
        final ArrayDeque<Raised> unseen = new ArrayDeque<>();
        long seen;
        int sender = -1;
        /** Whether its count tells which letters it stands for. Several origins' may arrive in another order than their signals. */
        boolean isExact = true;
    }

    private final Clock clock;
    private final Map<Integer, Counter> counters = new HashMap<>();
    private final Map<Integer, ArrayDeque<Moment>> unseenByOrigin = new HashMap<>();

    SignalLog(Clock clock) {
        this.clock = clock;
    }

    /** Returns when this rank sees it. */
    Moment add(int signal, int origin, long[] shared) {
        Counter counter = counters.computeIfAbsent(signal, _ -> new Counter());
        counter.isExact &= shared.length > 0 && (counter.sender < 0 || counter.sender == origin);
        counter.sender = origin;
        Moment seen = new Moment(clock.now().rank(), Moment.NEVER);
        counter.unseen.add(new Raised(origin, shared, seen));
        unseenByOrigin.computeIfAbsent(origin, _ -> new ArrayDeque<>()).add(seen);
        if (counter.unseen.size() > MAX_UNSEEN) {
            seeOldest(counter);
        }
        return seen;
    }

    void see(int signal, long count) {
        Counter counter = counters.get(signal);
        while (counter != null
                && count > 0
                && !counter.unseen.isEmpty()
                && (!counter.isExact || counter.seen < count)) {
            seeOldest(counter);
        }
    }

    private void seeOldest(Counter counter) {
        Raised raised = counter.unseen.remove();
        counter.seen++;
        clock.join(raised.clock);
        clock.noteNews();
        // A signal follows all of its origin's earlier writes, whichever signals came between.
        long tick = clock.tick();
        while (raised.seen.tick == Moment.NEVER) {
            requireNonNull(unseenByOrigin.get(raised.origin)).remove().tick = tick;
        }
    }
}
