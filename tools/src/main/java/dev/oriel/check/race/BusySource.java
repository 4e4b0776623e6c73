package dev.oriel.check.race;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.check.order.Findings;
import dev.oriel.watch.Buffer;
import dev.oriel.watch.CallSites;
import dev.oriel.watch.Digests;
import java.lang.foreign.MemorySegment;
import java.util.OptionalLong;

/** A buffer that an operation may still read, and a digest of what it held when the operation began. */
final class BusySource {
    private final MemorySegment buffer;
    private final Footprint footprint;
    private final String operation;
    private final String site;
    private final OptionalLong before;
    private long digest;

    BusySource(Buffer source, String operation, String site) {
        buffer = source.segment();
        footprint = Footprint.of(0, source);
        this.operation = operation;
        this.site = site;
        before = digest();
    }

    /** Compares the buffer with its digest. Called just before the program learns that the buffer is free. */
    void release(Findings findings) {
        OptionalLong after = digest();
        if (after.isPresent() && !after.equals(before)) {
            findings.report(site, () -> """
                    a source buffer that changed before its operation completed:
                        %d bytes were given to %s at %s
                        and were different by the call at %s
                      Leave a source alone until a flush, the end of its epoch or the completion of its request""".formatted(
                            footprint.bytes(), operation, site, CallSites.here().line()));
        }
    }

    /** Returns empty if the buffer's arena is closed. If that matters, the operation itself throws. */
    private OptionalLong digest() {
        digest = 0;
        try {
            footprint.forEachRange(this::mixIn);
            return OptionalLong.of(digest);
        } catch (IllegalStateException | InternalError closedOrCut) {
            return OptionalLong.empty();
        }
    }

    private boolean mixIn(long start, long end) {
        long mixed = digest;
        long at = start;
        for (; at <= end - Long.BYTES; at += Long.BYTES) {
            mixed = Digests.mix(mixed, buffer.get(JAVA_LONG_UNALIGNED, at));
        }
        for (; at < end; at++) {
            mixed = Digests.mix(mixed, buffer.get(JAVA_BYTE, at));
        }
        digest = mixed;
        return true;
    }
}
