package dev.oriel.check.race;

import dev.oriel.check.order.ByScope;
import dev.oriel.check.order.ControlMessages;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.Timestamp;
import dev.oriel.check.order.VectorClock;
import dev.oriel.watch.Scope;
import java.lang.foreign.MemorySegment;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** This rank's {@link ShadowMemory} for each window. Together they stay within one memory limit. */
final class ShadowMemories {
    /** About 100 MB. A clock's size grows with the job, so a large job keeps fewer. */
    private static final int MAX_RANGES = 1 << 19;

    private static final int RANKS_PER_SHARE = 32;

    private final ControlMessages control;
    private final ByScope<ShadowMemory> byWindow;
    private final int maxRanges;
    private long sinceLastCount;

    ShadowMemories(ControlMessages control, VectorClock clock, Findings findings) {
        this.control = control;
        byWindow = new ByScope<>(() -> new ShadowMemory(clock, findings));
        maxRanges = MAX_RANGES / (1 + clock.now().known().length / 2 / RANKS_PER_SHARE);
        control.subscribe(
                ControlMessages.Subject.ACCESSES,
                (origin, in, _) -> take(origin, in.readLong(), AccessReport.read(in, origin)));
    }

    /** Sends a report, and returns once the target has compared its accesses. */
    void report(Scope window, int member, AccessReport report) {
        var _ = control.request(
                new int[] {window.rankInJob(member)},
                ControlMessages.Subject.ACCESSES,
                out -> {
                    out.writeLong(window.id);
                    report.write(out);
                },
                _ -> true);
    }

    synchronized void open(Scope window) {
        byWindow.open(window.id);
    }

    /** Notes memory that this rank has exposed or attached, and may withdraw later. */
    synchronized void attach(Scope window, long start, MemorySegment memory) {
        ShadowMemory shadow = byWindow.get(window.id);
        shadow.attachments = Objects.requireNonNullElseGet(shadow.attachments, TreeMap::new);
        // Closing an arena withdraws its memory without a call.
        shadow.attachments.values().removeIf(old -> !old.scope().isAlive());
        shadow.attachments.put(start, memory);
    }

    synchronized void detach(Scope window, long start) {
        Optional.ofNullable(byWindow.get(window.id).attachments).ifPresent(attachments -> attachments.remove(start));
    }

    synchronized void close(Scope window) {
        Optional.ofNullable(byWindow.get(window.id).attachments).ifPresent(Map::clear);
        byWindow.close(window.id);
    }

    synchronized void seeSignal(Scope window, int signal, long count) {
        byWindow.get(window.id).signals.see(signal, count);
    }

    /** Forgets the accesses that were complete before a moment that all members have passed, such as a fence. */
    synchronized void forgetBefore(Scope window, Timestamp stamp) {
        byWindow.get(window.id).accesses.removeIf(access -> access.isCompleteBefore(stamp));
    }

    private synchronized void take(int origin, long window, AccessReport report) {
        AccessMap accesses = byWindow.get(window).accesses;
        sinceLastCount -= accesses.size();
        byWindow.get(window).take(origin, report);
        sinceLastCount = Math.max(0, sinceLastCount + accesses.size());
        if (sinceLastCount > maxRanges / 8) {
            sinceLastCount = 0;
            while (byWindow.all().mapToLong(shadow -> shadow.accesses.size()).sum() > maxRanges) {
                byWindow.all()
                        .map(shadow -> shadow.accesses)
                        .max(Comparator.comparingInt(AccessMap::size))
                        .orElseThrow()
                        .clear();
            }
        }
    }
}
