package dev.oriel.check.race;

import dev.oriel.check.order.ByScope;
import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.PostOffice;
import dev.oriel.check.order.Stamp;
import dev.oriel.watch.Scope;
import java.lang.foreign.MemorySegment;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** This rank's {@link Shadow}s, within one budget of memory. */
final class Shadows {
    /** About 100 MB. A clock's size grows with the job, so a large job keeps fewer. */
    private static final int MAX_RANGES = 1 << 19;

    private static final int RANKS_PER_SHARE = 32;

    private final PostOffice post;
    private final ByScope<Shadow> byWindow;
    private final int maxRanges;
    private long sinceLastCount;

    Shadows(PostOffice post, Clock clock, Findings findings) {
        this.post = post;
        byWindow = new ByScope<>(() -> new Shadow(clock, findings));
        maxRanges = MAX_RANGES / (1 + clock.now().known().length / 2 / RANKS_PER_SHARE);
        post.subscribe(
                PostOffice.Subject.ACCESSES, (origin, in, _) -> take(origin, in.readLong(), Report.read(in, origin)));
    }

    /** Returns once the target has compared what it is told. */
    void tell(Scope window, int member, Report report) {
        var _ = post.ask(
                new int[] {window.rankInJob(member)},
                PostOffice.Subject.ACCESSES,
                out -> {
                    out.writeLong(window.id);
                    report.write(out);
                },
                _ -> true);
    }

    synchronized void open(Scope window) {
        byWindow.open(window.id);
    }

    /** Says that the part has memory that can be withdrawn, and more of it. */
    synchronized void attach(Scope window, long start, MemorySegment memory) {
        Shadow shadow = byWindow.get(window.id);
        shadow.served = Objects.requireNonNullElseGet(shadow.served, TreeMap::new);
        // Closing an arena withdraws its memory without a call.
        shadow.served.values().removeIf(old -> !old.scope().isAlive());
        shadow.served.put(start, memory);
    }

    synchronized void detach(Scope window, long start) {
        Optional.ofNullable(byWindow.get(window.id).served).ifPresent(served -> served.remove(start));
    }

    synchronized void close(Scope window) {
        Optional.ofNullable(byWindow.get(window.id).served).ifPresent(Map::clear);
        byWindow.close(window.id);
    }

    synchronized void seeSignal(Scope window, int signal, long count) {
        byWindow.get(window.id).signals.see(signal, count);
    }

    /** Forgets what is over at a moment that all members have reached. */
    synchronized void forgetBefore(Scope window, Stamp stamp) {
        byWindow.get(window.id).accesses.removeIf(access -> access.isCompleteBefore(stamp));
    }

    private synchronized void take(int origin, long window, Report report) {
        TouchMap accesses = byWindow.get(window).accesses;
        sinceLastCount -= accesses.size();
        byWindow.get(window).take(origin, report);
        sinceLastCount = Math.max(0, sinceLastCount + accesses.size());
        if (sinceLastCount > maxRanges / 8) {
            sinceLastCount = 0;
            while (byWindow.all().mapToLong(shadow -> shadow.accesses.size()).sum() > maxRanges) {
                byWindow.all()
                        .map(shadow -> shadow.accesses)
                        .max(Comparator.comparingInt(TouchMap::size))
                        .orElseThrow()
                        .clear();
            }
        }
    }
}
