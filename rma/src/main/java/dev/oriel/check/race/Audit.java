package dev.oriel.check.race;

import dev.oriel.check.order.Clock;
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

/** What this rank has done on one window, until it tells the targets. Ranks are the window's members. */
final class Audit {
    /** Beyond so many for one target, accesses count as complete, which can only hide a race. */
    private static final int MAX_RANGES = 1 << 17;

    private static final int MAX_OPERATIONS = 1 << 13;

    private static final Elements ELEMENTS = new Elements();

    final Scope window;
    final Words words;
    /** The loads that have followed a sync. */
    final Set<Probes.Place> polledAt = ConcurrentHashMap.newKeySet();

    private final Races races;
    private final Clock clock;
    private final String name;
    private final int failuresBefore;
    private final Map<Integer, Unfinished> unfinished = new HashMap<>();
    private final PlainAccesses plain =
            new PlainAccesses((access, member) -> on(member).addPlain(access));
    private volatile boolean hasPlainAccesses;

    Audit(Races races, Scope window) {
        this.races = races;
        this.window = window;
        clock = races.clock;
        name = Conflict.nameOf(window);
        failuresBefore = races.failures.getAsInt();
        words = new Words(window, clock, races.orderings);
    }

    /** Notes an operation that the window has accepted, and returns what to do when its own request completes. */
    Runnable note(Call call, Touch.Kind kind, long era, Runnable freeBuffers) {
        long[] ranges = Footprint.atTarget(call).ranges();
        if (ranges.length == 0) {
            freeBuffers.run();
            return () -> {};
        }
        Touch.Sort sort = new Touch.Sort(
                clock.now().rank(), kind, kind == Touch.Kind.ATOMIC_WRITE ? elementOf(call, ranges[0]) : 0);
        var _ = clock.tick();
        Touch access = new Touch(sort, kind.noun, call.site().line(), clock.now(), ranges);
        var _ = clock.tick();
        access.era = era;
        var operation = new Unfinished.Operation(access, call.returnsValue || call.result.bytes() > 0, freeBuffers);
        int target = window.rankInJob(call.peer);
        boolean isFull;
        synchronized (this) {
            on(call.peer)
                    .add(
                            operation,
                            conflict -> races.findings.report(conflict.cause(), () -> conflict.describe(target, name)));
            isFull = on(call.peer).ranges() > MAX_RANGES || on(call.peer).operations() > MAX_OPERATIONS;
        }
        if (isFull) {
            flush(call.peer);
        }
        return () -> tell(call.peer, false, pending -> pending.completeLocally(operation));
    }

    /** Notes a load or a store, or a call's use of the window's memory as its buffer. */
    void notePlain(int member, Touch.Kind kind, String noun, String line, long start, long end) {
        synchronized (this) {
            hasPlainAccesses = true;
            plain.add(new PlainAccesses.Place(member, kind, noun, line), clock.now(), start, end);
            if (on(member).ranges() <= MAX_RANGES) {
                return;
            }
        }
        flush(member);
    }

    /** Tells the targets of the plain accesses so far. */
    void settle() {
        if (hasPlainAccesses) {
            synchronized (this) {
                hasPlainAccesses = false;
                plain.handOnAll();
            }
            tell(Call.ALL, false, _ -> {});
        }
    }

    /** Comes before the real call, while nothing but the program can have changed a source. */
    void flush(int member) {
        tell(member, true, Unfinished::completeAll);
    }

    void flushLocal(int member) {
        tell(member, false, Unfinished::completeLocally);
    }

    /** Comes before the real signal. Unless it is real after all, this only tells the target that its count is off. */
    void signal(int member, int signal, boolean isReal) {
        List<Touch> writes;
        synchronized (this) {
            writes = isReal ? on(member).takeWrites() : List.of();
            on(member).hasSignalled = true;
        }
        long[] shared = isReal ? clock.share(false) : new long[0];
        races.shadows.tell(
                window, member, new Report(name, List.of(), 0, false, signal, isMoot() ? List.of() : writes, shared));
    }

    /** Completes some accesses to a member, or to {@link Call#ALL}, and tells it of them. */
    private void tell(int member, boolean flushes, Consumer<Unfinished> completion) {
        Map<Integer, Report> reports = new HashMap<>();
        synchronized (this) {
            for (int each : member == Call.ALL ? List.copyOf(unfinished.keySet()) : List.of(member)) {
                Unfinished pending = flushes ? unfinished.remove(each) : unfinished.get(each);
                if (pending != null) {
                    completion.accept(pending);
                    List<Touch> complete = pending.takeComplete();
                    if (!complete.isEmpty() || (flushes && pending.hasSignalled)) {
                        clock.noteNews();
                        reports.put(
                                each,
                                new Report(
                                        name,
                                        complete,
                                        clock.tick(),
                                        flushes,
                                        Report.NO_SIGNAL,
                                        List.of(),
                                        new long[0]));
                    }
                }
            }
        }
        if (!isMoot()) {
            reports.forEach((each, report) -> races.shadows.tell(window, each, report));
        }
    }

    /** A failure cuts epochs and collectives short, so nothing is known of the order any more. */
    private boolean isMoot() {
        return races.failures.getAsInt() != failuresBefore;
    }

    private Unfinished on(int member) {
        return unfinished.computeIfAbsent(member, _ -> new Unfinished());
    }

    private static int elementOf(Call call, long firstByte) {
        Element element = call.element instanceof ValueLayout value
                ? ELEMENTS.of(value)
                : call.targetType instanceof CompiledType type ? type.valueElement() : null;
        return element == null ? 0 : Objects.hash(element, Math.floorMod(firstByte, element.bytes())) | 1 << 30;
    }
}
