package dev.oriel.check.race;

import static java.util.Objects.requireNonNull;

import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import dev.oriel.memory.Buffers;
import dev.oriel.watch.Buffer;
import dev.oriel.watch.Call;
import java.lang.foreign.MemorySegment;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** The program's buffers that unfinished calls still read or fill, by their addresses. */
public final class BusyBuffers {
    /** Requests that no one awaits would otherwise pile up. */
    private static final int MAX_RANGES = 1 << 18;

    private static final Object NATIVE = new Object();

    private final Clock clock;
    private final Findings findings;
    /** By the array that holds them. */
    private final IdentityHashMap<Object, TouchMap> byBase = new IdentityHashMap<>();

    private final IdentityHashMap<Touch, MemorySegment> busy = new IdentityHashMap<>();
    private volatile boolean isEmpty = true;
    private long ranges;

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
        Touch read = reads ? hold(touchOf(call, call.source, false), source) : null;
        Touch filled = fills ? hold(touchOf(call, call.result, true), result) : null;
        return () -> {
            free(read);
            free(filled);
            if (digest != null) {
                digest.release(findings);
            }
        };
    }

    void onAccess(MemorySegment segment, long offset, long bytes, boolean writes, String line) {
        if (!isEmpty) {
            Touch.Kind kind = writes ? Touch.Kind.STORE : Touch.Kind.LOAD;
            long start = segment.address() + offset;
            check(touchOf(kind, kind.noun, line, new long[] {start, start + bytes}), segment);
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

    private synchronized Touch hold(Touch access, MemorySegment segment) {
        if (ranges > MAX_RANGES) {
            byBase.clear();
            busy.clear();
            ranges = 0;
        }
        byBase.computeIfAbsent(baseOf(segment), _ -> new TouchMap()).add(access);
        busy.put(access, segment);
        ranges += access.ranges.length / 2;
        isEmpty = false;
        return access;
    }

    private synchronized void free(@Nullable Touch access) {
        MemorySegment segment = busy.remove(access);
        if (access != null && segment != null) {
            ranges -= access.ranges.length / 2;
            byBase.computeIfPresent(baseOf(segment), (_, held) -> {
                held.remove(access);
                return held.size() == 0 ? null : held;
            });
            isEmpty = busy.isEmpty();
        }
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
