package dev.oriel.check.race;

import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What has lately been done to this rank's part of one window. It compares each access with those of other origins. */
final class Shadow {
    private static final int MAX_FLAGS = 4096;

    final TouchMap accesses = new TouchMap();
    final SignalLog signals;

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

    private void add(Touch access, String window) {
        if (isPoll(access) && flags.size() < MAX_FLAGS) {
            flags.add(access.ranges[0]);
        }
        boolean isFlag = flags.contains(access.ranges[0]);
        // An origin compares its own operations itself, and its loads and stores are in order.
        accesses.findConflicts(
                access,
                sort -> sort.origin() != access.sort.origin() || sort.kind().isPlain() != access.kind().isPlain(),
                other -> isHarmless(other, access, isFlag) || isHarmless(access, other, isFlag),
                conflict -> findings.report(conflict.cause(), () -> conflict.describe(self, window)));
        accesses.add(access);
        access.dropRanges();
    }

    /** Letters arrive in any order, so each access is tried as the first. */
    private static boolean isHarmless(Touch first, Touch second, boolean isFlag) {
        if (first.isCompleteBefore(second.start)) {
            return true;
        }
        if (isPoll(second) && first.isWord) {
            // A program that knows of a write already has no need to poll for it: it has left out the flush.
            return second.kind() == Touch.Kind.POLL || !first.startsBefore(second);
        }
        return (first.kind().isAtomic() || isFlag) && second.start.hasObserved(first.sort.origin(), first.era);
    }

    private static boolean isPoll(Touch access) {
        return access.kind() == Touch.Kind.POLL || access.kind() == Touch.Kind.FIRST_POLL;
    }
}
