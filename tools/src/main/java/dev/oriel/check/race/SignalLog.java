package dev.oriel.check.race;

import static java.util.Objects.requireNonNull;

import dev.oriel.check.order.VectorClock;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/**
 * The signals that origins have announced to this rank on one window. Once this rank has seen a signal, the earlier
 * writes of its origin are complete.
 */
final class SignalLog {
    /** With more unseen signals than this, the oldest is treated as seen. */
    private static final int MAX_UNSEEN = 1024;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Raised(int origin, long[] clock, CompletionTime seen) {}

    private static final class Counter {
        final ArrayDeque<Raised> unseen = new ArrayDeque<>();
        long seen;
        int sender = -1;
        /**
         * Whether the signal's count tells which announcements have been seen. With several origins it does not, since
         * their announcements and their signals may arrive in different orders.
         */
        boolean isExact = true;
    }

    private final VectorClock clock;
    private final Map<Integer, Counter> counters = new HashMap<>();
    private final Map<Integer, ArrayDeque<CompletionTime>> unseenByOrigin = new HashMap<>();

    SignalLog(VectorClock clock) {
        this.clock = clock;
    }

    /** Notes an announced signal. Returns the time at which this rank sees it, which is filled in later. */
    CompletionTime add(int signal, int origin, long[] shared) {
        Counter counter = counters.computeIfAbsent(signal, _ -> new Counter());
        counter.isExact &= shared.length > 0 && (counter.sender < 0 || counter.sender == origin);
        counter.sender = origin;
        CompletionTime seen = new CompletionTime(clock.now().rank(), CompletionTime.NEVER);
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
        clock.nextVersion();
        // A signal completes all earlier writes of its origin, also those that came before a signal with another
        // number.
        long tick = clock.tick();
        while (raised.seen.tick == CompletionTime.NEVER) {
            requireNonNull(unseenByOrigin.get(raised.origin)).remove().tick = tick;
        }
    }
}
