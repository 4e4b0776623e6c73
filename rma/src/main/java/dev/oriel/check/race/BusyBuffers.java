package dev.oriel.check.race;

import static java.util.Objects.requireNonNull;

import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import dev.oriel.memory.Buffers;
import dev.oriel.watch.Buffer;
import dev.oriel.watch.Call;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The program's buffers that unfinished calls still read or fill, by their addresses. A program need not await its
 * requests, so beyond a limit the oldest calls are forgotten, which can only hide a race.
 */
public final class BusyBuffers {
    private static final int MAX_CALLS = 4096;
    private static final int MAX_RANGES = 1 << 18;

    /** A buffer that is remembered cannot be collected, although the program may have dropped it. */
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 8;

    /** So many calls are remembered however large their buffers are. */
    private static final int MIN_CALLS = 4;

    private record Use(Touch access, MemorySegment segment) {}

    private record Held(List<Use> uses, @Nullable BusySource digest) {}

    private static final Object NATIVE = new Object();

    private final Clock clock;
    private final Findings findings;
    /** By the array that holds them. */
    private final IdentityHashMap<Object, TouchMap> byBase = new IdentityHashMap<>();

    private final IdentityHashMap<Touch, MemorySegment> busy = new IdentityHashMap<>();
    /** By the number of the call, the oldest first. */
    private final LinkedHashMap<Long, Held> calls = new LinkedHashMap<>();

    private volatile boolean isEmpty = true;
    private long nextNumber;
    private long ranges;
    private long bytes;

    BusyBuffers(Clock clock, Findings findings) {
        this.clock = clock;
        this.findings = findings;
    }

    /** Reports a call that uses busy buffers. A blocking call needs nothing more. */
    public void check(Call call) {
        if (!isEmpty) {
            check(touchOf(call, call.source, false), call.source.segment());
            check(touchOf(call, call.result, true), call.result.segment());
        }
    }

    /** Holds a call's buffers until the result is run, which also tells whether the source has changed. */
    public Runnable hold(Call call) {
        MemorySegment source = call.source.segment();
        MemorySegment result = call.result.segment();
        // A result may be meant to replace its source. A window is done with confined memory when its call returns.
        boolean reads = call.source.bytes() > 0
                && !Buffers.isConfined(source)
                && source.asOverlappingSlice(result).isEmpty();
        boolean fills = call.result.bytes() > 0 && (call.window == null || !Buffers.isConfined(result));
        BusySource digest =
                reads ? new BusySource(call.source, nounOf(call), call.site().line()) : null;
        List<Use> uses = new ArrayList<>(2);
        if (reads) {
            uses.add(new Use(touchOf(call, call.source, false), source));
        }
        if (fills) {
            uses.add(new Use(touchOf(call, call.result, true), result));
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
            Touch.Kind kind = writes ? Touch.Kind.STORE : Touch.Kind.LOAD;
            long start = segment.address() + offset;
            check(touchOf(kind, kind.noun, line, new long[] {start, start + length}), segment);
        }
    }

    /** What a call is, with its article. */
    static String nounOf(Call call) {
        String plain = call.name.replace("Async", "");
        return call.kind == Call.Kind.COLLECTIVE || call.kind == Call.Kind.MARK_BUSY
                ? call.name
                : (plain.startsWith("a") ? "an " : "a ") + plain;
    }

    private Touch touchOf(Call call, Buffer buffer, boolean writes) {
        return touchOf(
                writes ? Touch.Kind.STORE : Touch.Kind.LOAD,
                nounOf(call),
                call.site().line(),
                Footprint.of(buffer.segment().address(), buffer).ranges());
    }

    private Touch touchOf(Touch.Kind kind, String noun, String line, long[] addresses) {
        return new Touch(new Touch.Sort(clock.now().rank(), kind, 0), noun, line, clock.now(), addresses);
    }

    private synchronized void check(Touch access, MemorySegment segment) {
        TouchMap held = byBase.get(baseOf(segment));
        if (held != null) {
            // Memory that has been freed may have been handed out again.
            held.findConflicts(
                    access,
                    _ -> true,
                    other -> !requireNonNull(busy.get(other)).scope().isAlive(),
                    this::report);
        }
    }

    private synchronized long remember(Held held) {
        for (Use use : held.uses) {
            byBase.computeIfAbsent(baseOf(use.segment), _ -> new TouchMap()).add(use.access);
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
            byBase.computeIfPresent(baseOf(use.segment), (_, touches) -> {
                touches.remove(use.access);
                return touches.size() == 0 ? null : touches;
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

    private static String verbOf(Touch access) {
        return access.kind().writes ? "writes" : "reads";
    }

    /** A read-only view hides its array, and then stands for itself. */
    private static Object baseOf(MemorySegment segment) {
        return segment.isNative() ? NATIVE : segment.heapBase().orElse(segment);
    }
}
