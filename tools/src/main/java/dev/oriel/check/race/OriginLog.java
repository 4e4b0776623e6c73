package dev.oriel.check.race;

import dev.oriel.check.order.VectorClock;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.watch.Call;
import dev.oriel.watch.Scope;
import java.lang.foreign.ValueLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * This rank's accesses to one window, kept until they are complete and have been reported to their targets. Ranks are
 * numbered as in the window.
 */
final class OriginLog {
    /**
     * With more ranges than this pending for one target, the accesses are treated as complete, which can only hide a
     * race.
     */
    private static final int MAX_RANGES = 1 << 17;

    private static final int MAX_OPERATIONS = 1 << 13;

    private static final Elements ELEMENTS = new Elements();

    final Scope window;
    final Flags flags;
    /** The load instructions that have already run directly after a {@code Window.sync()}. */
    final Set<AccessHooks.Place> polledAt = ConcurrentHashMap.newKeySet();

    private final RaceDetector races;
    private final VectorClock clock;
    private final String name;
    private final int failuresBefore;
    private final Map<Integer, PendingAccesses> pendingByTarget = new HashMap<>();
    private final PlainAccesses plain =
            new PlainAccesses((access, member) -> pendingFor(member).addPlain(access));
    private volatile boolean hasPlainAccesses;

    OriginLog(RaceDetector races, Scope window) {
        this.races = races;
        this.window = window;
        clock = races.clock;
        name = Conflict.nameOf(window);
        failuresBefore = races.failures.getAsInt();
        flags = new Flags(window, clock, races.happensBefore);
    }

    /** Notes an operation that the window has accepted, and returns what to do when its own request completes. */
    Runnable note(Call call, Access.Kind kind, long version, Runnable freeBuffers) {
        long[] ranges = Footprint.atTarget(call).ranges();
        if (ranges.length == 0) {
            freeBuffers.run();
            return () -> {};
        }
        Access.Category category = new Access.Category(
                clock.now().rank(), kind, kind == Access.Kind.ATOMIC_WRITE ? elementOf(call, ranges[0]) : 0);
        var _ = clock.tick();
        Access access = new Access(category, kind.noun, call.site().line(), clock.now(), ranges);
        var _ = clock.tick();
        access.version = version;
        var operation =
                new PendingAccesses.Operation(access, call.returnsValue || call.result.bytes() > 0, freeBuffers);
        int target = window.rankInJob(call.peer);
        boolean isFull;
        synchronized (this) {
            pendingFor(call.peer)
                    .add(
                            operation,
                            conflict -> races.findings.report(conflict.cause(), () -> conflict.describe(target, name)));
            isFull = pendingFor(call.peer).ranges() > MAX_RANGES
                    || pendingFor(call.peer).operations() > MAX_OPERATIONS;
        }
        if (isFull) {
            flush(call.peer);
        }
        return () -> report(call.peer, false, pending -> pending.completeLocally(operation));
    }

    /** Notes a load or a store, or a call's use of the window's memory as its buffer. */
    void notePlain(int member, Access.Kind kind, String noun, String line, long start, long end) {
        synchronized (this) {
            hasPlainAccesses = true;
            plain.add(new PlainAccesses.Place(member, kind, noun, line), clock.now(), start, end);
            if (pendingFor(member).ranges() <= MAX_RANGES) {
                return;
            }
        }
        flush(member);
    }

    /** Reports the loads and stores so far to the ranks whose memory they touched. */
    void reportPlainAccesses() {
        if (hasPlainAccesses) {
            synchronized (this) {
                hasPlainAccesses = false;
                plain.emitAll();
            }
            report(Call.ALL, false, _ -> {});
        }
    }

    /** Called before the real flush, when only the program can have changed a source buffer. */
    void flush(int member) {
        report(member, true, PendingAccesses::completeAll);
    }

    void flushLocal(int member) {
        report(member, false, PendingAccesses::completeLocally);
    }

    /**
     * Called before the real signal. If that then throws, this is called again with {@code isReal} false, to tell the
     * target that it was announced one signal too many.
     */
    void signal(int member, int signal, boolean isReal) {
        List<Access> writes;
        synchronized (this) {
            writes = isReal ? pendingFor(member).takeWrites() : List.of();
            pendingFor(member).hasSignalled = true;
        }
        long[] shared = isReal ? clock.share(false) : new long[0];
        races.shadows.report(
                window,
                member,
                new AccessReport(name, List.of(), 0, false, signal, hasSeenFailure() ? List.of() : writes, shared));
    }

    /** Completes some accesses to a member, or to {@link Call#ALL}, and reports them to their targets. */
    private void report(int member, boolean flushes, Consumer<PendingAccesses> completion) {
        Map<Integer, AccessReport> reports = new HashMap<>();
        synchronized (this) {
            for (int each : member == Call.ALL ? List.copyOf(pendingByTarget.keySet()) : List.of(member)) {
                PendingAccesses pending = flushes ? pendingByTarget.remove(each) : pendingByTarget.get(each);
                if (pending != null) {
                    completion.accept(pending);
                    List<Access> complete = pending.takeComplete();
                    if (!complete.isEmpty() || (flushes && pending.hasSignalled)) {
                        clock.nextVersion();
                        reports.put(
                                each,
                                new AccessReport(
                                        name,
                                        complete,
                                        clock.tick(),
                                        flushes,
                                        AccessReport.NO_SIGNAL,
                                        List.of(),
                                        new long[0]));
                    }
                }
            }
        }
        if (!hasSeenFailure()) {
            reports.forEach((each, report) -> races.shadows.report(window, each, report));
        }
    }

    /**
     * A failure cuts epochs and collectives short, so after one the order of accesses is unknown and none is reported.
     */
    private boolean hasSeenFailure() {
        return races.failures.getAsInt() != failuresBefore;
    }

    private PendingAccesses pendingFor(int member) {
        return pendingByTarget.computeIfAbsent(member, _ -> new PendingAccesses());
    }

    private static int elementOf(Call call, long firstByte) {
        Element element = call.element instanceof ValueLayout value
                ? ELEMENTS.of(value)
                : call.targetType instanceof CompiledType type ? type.valueElement() : null;
        return element == null ? 0 : Objects.hash(element, Math.floorMod(firstByte, element.bytes())) | 1 << 30;
    }
}
