package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Reductions;
import dev.oriel.transport.DirectLink;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** One operation on one long, built from the card's fetch-and-add and compare-and-swap, in steps that never wait. */
final class CardAtomic {
    private final MemorySegment old = Arena.ofAuto().allocate(JAVA_LONG);
    private long address;
    private int key;
    private @Nullable Op op;
    private long operand;
    private long expected;
    private boolean posted;
    private long completesAt;

    /** Without an operator it is a compare-and-exchange; with one, the expected value is only a first guess. */
    void start(DirectLink link, long address, int key, @Nullable Op op, long operand, long expected) {
        this.address = address;
        this.key = key;
        this.op = op;
        this.operand = operand;
        this.expected = expected;
        posted = false;
        // A card may reorder atomics, so earlier ones finish first.
        completesAt = link.busyUntil();
    }

    /** Returns true once the operation has taken effect. */
    boolean advance(DirectLink link) {
        if (link.completed() < completesAt) {
            return false;
        }
        boolean adds = op == Op.SUM || op == Op.NO_OP;
        if (posted) {
            if (adds || op == null || result() == expected) {
                return true;
            }
            expected = result();
        }
        if (adds) {
            posted = link.tryFetchAdd(address, key, op == Op.SUM ? operand : 0, old);
        } else {
            long value = op == null ? operand : Reductions.combine(op, Element.LONG, expected, operand);
            posted = link.tryCompareSwap(address, key, expected, value, old);
        }
        if (posted) {
            completesAt = link.posted();
        }
        return false;
    }

    long result() {
        return old.get(JAVA_LONG, 0);
    }
}
