package dev.oriel.check.race;

import static java.util.Objects.requireNonNull;

import dev.oriel.check.order.Findings;
import dev.oriel.check.order.VectorClock;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.watch.Buffer;
import dev.oriel.watch.Call;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The program's buffers that unfinished calls still read or write, by address. A program need not await its requests,
 * so beyond a limit the oldest calls are forgotten, which can only hide a race.
 */
public final class BusyBuffers {
    private static final int MAX_CALLS = 4096;
    private static final int MAX_RANGES = 1 << 18;

    /** Remembering a buffer keeps it from the garbage collector, even if the program has dropped it. */
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 8;

    /** This many calls are remembered, however large their buffers are. */
    private static final int MIN_CALLS = 4;

    private record Use(Access access, MemorySegment segment) {}

    private record Held(List<Use> uses, @Nullable BusySource digest) {}

    private static final Object NATIVE = new Object();

    private final VectorClock clock;
    private final Findings findings;
    /** Keyed by the Java array that holds the buffer, or by {@link #NATIVE}. */
    private final IdentityHashMap<Object, AccessMap> byBase = new IdentityHashMap<>();

    private final IdentityHashMap<Access, MemorySegment> busy = new IdentityHashMap<>();
    /** Keyed by the call's number, oldest first. */
    private final LinkedHashMap<Long, Held> calls = new LinkedHashMap<>();

    private volatile boolean isEmpty = true;
    private long nextNumber;
    private long ranges;
    private long bytes;

    BusyBuffers(VectorClock clock, Findings findings) {
        this.clock = clock;
        this.findings = findings;
    }

    /** Reports a race if the call uses a busy buffer. A blocking call needs only this, and no {@link #hold}. */
    public void check(Call call) {
        if (!isEmpty) {
            check(accessOf(call, call.source, false), call.source.segment());
            check(accessOf(call, call.result, true), call.result.segment());
        }
    }

    /** Marks a call's buffers as busy. Running the result frees them, and reports a source that has changed. */
    public Runnable hold(Call call) {
        MemorySegment source = call.source.segment();
        MemorySegment result = call.result.segment();
        // A call may work in place, so a source that overlaps the result is not held. Nor is confined memory that a
        // window call uses, since that call is done with it when it returns.
        boolean reads = call.source.bytes() > 0
                && !Buffers.isConfined(source)
                && source.asOverlappingSlice(result).isEmpty();
        boolean fills = call.result.bytes() > 0 && (call.window == null || !Buffers.isConfined(result));
        BusySource digest =
                reads ? new BusySource(call.source, nounOf(call), call.site().line()) : null;
        List<Use> uses = new ArrayList<>(2);
        if (reads) {
            uses.add(new Use(accessOf(call, call.source, false), source));
        }
        if (fills) {
            uses.add(new Use(accessOf(call, call.result, true), result));
        }
        if (uses.isEmpty()) {
            return () -> {};
        }
        long number = remember(new Held(uses, digest));
        return () -> {
            Held held = forget(number);
            if (held != null && held.digest != null) {
                held.digest.release(findings);
            }
        };
    }

    void onAccess(MemorySegment segment, long offset, long length, boolean writes, String line) {
        if (!isEmpty) {
            Access.Kind kind = writes ? Access.Kind.STORE : Access.Kind.LOAD;
            long start = segment.address() + offset;
            check(accessOf(kind, kind.noun, line, new long[] {start, start + length}), segment);
        }
    }

    /** Names a call for a report, as in "a put". */
    static String nounOf(Call call) {
        String plain = call.name.replace("Async", "");
        return call.kind == Call.Kind.COLLECTIVE || call.kind == Call.Kind.MARK_BUSY
                ? call.name
                : (plain.startsWith("a") ? "an " : "a ") + plain;
    }

    private Access accessOf(Call call, Buffer buffer, boolean writes) {
        return accessOf(
                writes ? Access.Kind.STORE : Access.Kind.LOAD,
                nounOf(call),
                call.site().line(),
                Footprint.of(buffer.segment().address(), buffer).ranges());
    }

    private Access accessOf(Access.Kind kind, String noun, String line, long[] addresses) {
        return new Access(new Access.Category(clock.now().rank(), kind, 0), noun, line, clock.now(), addresses);
    }

    private synchronized void check(Access access, MemorySegment segment) {
        AccessMap held = byBase.get(baseOf(segment));
        if (held != null) {
            // A freed buffer's address may have been allocated again, which is no race.
            held.findConflicts(
                    access,
                    _ -> true,
                    other -> !requireNonNull(busy.get(other)).scope().isAlive(),
                    this::report);
        }
    }

    private synchronized long remember(Held held) {
        for (Use use : held.uses) {
            byBase.computeIfAbsent(baseOf(use.segment), _ -> new AccessMap()).add(use.access);
            busy.put(use.access, use.segment);
            ranges += use.access.ranges.length / 2;
            bytes += use.segment.byteSize();
        }
        calls.put(nextNumber, held);
        isEmpty = false;
        while (calls.size() > MIN_CALLS && (calls.size() > MAX_CALLS || ranges > MAX_RANGES || bytes > MAX_BYTES)) {
            var _ = forget(calls.firstEntry().getKey());
        }
        return nextNumber++;
    }

    /** Returns null if the call is forgotten already. */
    private synchronized @Nullable Held forget(long number) {
        Held held = calls.remove(number);
        for (Use use : held == null ? List.<Use>of() : held.uses) {
            busy.remove(use.access);
            ranges -= use.access.ranges.length / 2;
            bytes -= use.segment.byteSize();
            byBase.computeIfPresent(baseOf(use.segment), (_, accesses) -> {
                accesses.remove(use.access);
                return accesses.size() == 0 ? null : accesses;
            });
        }
        isEmpty = calls.isEmpty();
        return held;
    }

    private void report(Conflict conflict) {
        findings.report(conflict.cause(), () -> """
                a race on %d bytes of a buffer:
                    %s at %s still %s them
                    %s at %s %s them
                  A buffer is busy until a flush, the end of its epoch or the completion of its request""".formatted(
                        conflict.end() - conflict.start(),
                        conflict.first().noun,
                        conflict.first().line,
                        verbOf(conflict.first()),
                        conflict.second().noun,
                        conflict.second().line,
                        verbOf(conflict.second())));
    }

    private static String verbOf(Access access) {
        return access.kind().writes ? "writes" : "reads";
    }

    /** A read-only segment does not reveal its array, so the segment itself is the key. */
    private static Object baseOf(MemorySegment segment) {
        return segment.isNative() ? NATIVE : segment.heapBase().orElse(segment);
    }
}
