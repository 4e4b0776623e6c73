package dev.oriel.check.race;

import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What has lately been done to this rank's part of one window. It compares each access with those of other origins. */
final class Shadow {
    private static final int MAX_FLAGS = 4096;

    final TouchMap accesses = new TouchMap();
    final SignalLog signals;

    /** The memory that is served, by its offset. Null where no operation can miss it. */
    @Nullable
    NavigableMap<Long, MemorySegment> served;

    private final int self;
    private final Findings findings;
    /** By origin, its next flush. */
    private final Map<Integer, Moment> flushes = new HashMap<>();
    /** The words that have been polled. */
    private final Set<Long> flags = new HashSet<>();

    Shadow(Clock clock, Findings findings) {
        this.findings = findings;
        self = clock.now().rank();
        signals = new SignalLog(clock);
    }

    void take(int origin, Report report) {
        if (report.flushes() && flushes.containsKey(origin)) {
            flushes.remove(origin).tick = report.tick();
        }
        Moment now = new Moment(origin, report.tick());
        for (Touch access : report.complete()) {
            access.flushed = access.kind().isPlain() ? new Moment(origin, access.start.tick()) : now;
            add(access, report.window());
        }
        if (report.signal() != Report.NO_SIGNAL) {
            Moment seen = signals.add(report.signal(), origin, report.clock());
            for (Touch access : report.signalled()) {
                access.flushed = flushes.computeIfAbsent(origin, _ -> new Moment(origin, Moment.NEVER));
                access.signalled = seen;
                add(access, report.window());
            }
        }
    }

    private boolean misses(Touch access) {
        Map.Entry<Long, MemorySegment> attached = served == null ? null : served.floorEntry(access.firstByte);
        return served != null
                && (attached == null
                        || attached.getKey() + attached.getValue().byteSize()
                                < access.ranges[access.ranges.length - 1]);
    }

    private void add(Touch access, String window) {
        if (misses(access)) {
            return;
        }
        if (isPoll(access) && flags.size() < MAX_FLAGS) {
            flags.add(access.firstByte);
        }

        // An origin compares its own operations itself, and its loads and stores are in order.
        accesses.findConflicts(
                access,
                sort -> sort.origin() != access.sort.origin()
                        || sort.kind().isPlain() != access.kind().isPlain(),
                other -> isHarmless(other, access) || isHarmless(access, other),
                conflict -> findings.report(conflict.cause(), () -> conflict.describe(self, window)));
        accesses.add(access);
        access.dropRanges();
    }

    /** Letters arrive in any order, so each access is tried as the first. */
    private boolean isHarmless(Touch first, Touch second) {
        if (first.isCompleteBefore(second.start)) {
            return true;
        }
        if (isPoll(second) && first.isWord) {
            // A program that knows of a write already has no need to poll for it: it has left out the flush.
            return second.kind() == Touch.Kind.POLL || !first.startsBefore(second);
        }
        boolean isFlag = first.isWord && flags.contains(first.firstByte);
        // A plain store passes no era on, so nothing tells whether it has been seen.
        return (isFlag && first.kind() == Touch.Kind.STORE)
                || ((isFlag || first.kind().isAtomic()) && second.start.hasObserved(first.sort.origin(), first.era));
    }

    private static boolean isPoll(Touch access) {
        return access.kind() == Touch.Kind.POLL || access.kind() == Touch.Kind.FIRST_POLL;
    }
}
