package dev.oriel.check.race;

import dev.oriel.check.order.Findings;
import dev.oriel.check.order.VectorClock;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The recent accesses to this rank's part of one window. Each new access is compared with those of other origins. */
final class ShadowMemory {
    private static final int MAX_FLAGS = 4096;

    final AccessMap accesses = new AccessMap();
    final SignalLog signals;

    /**
     * The attached memory, by its offset. Null for an allocated window, where no accepted operation is out of bounds.
     */
    @Nullable
    NavigableMap<Long, MemorySegment> attachments;

    private final int self;
    private final Findings findings;
    /** For each origin, the time of its next flush, which will complete its signalled writes. */
    private final Map<Integer, CompletionTime> flushes = new HashMap<>();
    /** The words that have been polled. */
    private final Set<Long> flags = new HashSet<>();

    ShadowMemory(VectorClock clock, Findings findings) {
        this.findings = findings;
        self = clock.now().rank();
        signals = new SignalLog(clock);
    }

    void take(int origin, AccessReport report) {
        if (report.flushes() && flushes.containsKey(origin)) {
            flushes.remove(origin).tick = report.tick();
        }
        CompletionTime now = new CompletionTime(origin, report.tick());
        for (Access access : report.complete()) {
            access.flushed = access.kind().isPlain() ? new CompletionTime(origin, access.start.tick()) : now;
            add(access, report.window());
        }
        if (report.signal() != AccessReport.NO_SIGNAL) {
            CompletionTime seen = signals.add(report.signal(), origin, report.clock());
            for (Access access : report.signalled()) {
                access.flushed = flushes.computeIfAbsent(origin, _ -> new CompletionTime(origin, CompletionTime.NEVER));
                access.signalled = seen;
                add(access, report.window());
            }
        }
    }

    private boolean isOutOfBounds(Access access) {
        Map.Entry<Long, MemorySegment> attached = attachments == null ? null : attachments.floorEntry(access.firstByte);
        return attachments != null
                && (attached == null
                        || attached.getKey() + attached.getValue().byteSize()
                                < access.ranges[access.ranges.length - 1]);
    }

    private void add(Access access, String window) {
        if (isOutOfBounds(access)) {
            return;
        }
        if (isPoll(access) && flags.size() < MAX_FLAGS) {
            flags.add(access.firstByte);
        }

        // An origin compares its own operations with each other, and its own loads and stores are in program order.
        accesses.findConflicts(
                access,
                category -> category.origin() != access.category.origin()
                        || category.kind().isPlain() != access.kind().isPlain(),
                other -> isHarmless(other, access) || isHarmless(access, other),
                conflict -> findings.report(conflict.cause(), () -> conflict.describe(self, window)));
        accesses.add(access);
        access.dropRanges();
    }

    /** Whether the two are ordered as given. Reports arrive in any order, so the caller tries both orders. */
    private boolean isHarmless(Access first, Access second) {
        if (first.isCompleteBefore(second.start)) {
            return true;
        }
        if (isPoll(second) && first.isWord) {
            // A poll may meet the write that it waits for. But a single load of a write that is known to have started
            // earlier is no poll: the program has left out a flush.
            return second.kind() == Access.Kind.POLL || !first.startsBefore(second);
        }
        boolean isFlag = first.isWord && flags.contains(first.firstByte);
        // A plain store passes on no clock version, so a store to a flag is assumed to have been seen.
        return (isFlag && first.kind() == Access.Kind.STORE)
                || ((isFlag || first.kind().isAtomic())
                        && second.start.hasObserved(first.category.origin(), first.version));
    }

    private static boolean isPoll(Access access) {
        return access.kind() == Access.Kind.POLL || access.kind() == Access.Kind.FIRST_POLL;
    }
}
