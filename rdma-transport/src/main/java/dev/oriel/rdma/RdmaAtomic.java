package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Reductions;
import dev.oriel.transport.DirectLink;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Verbs has only fetch-and-add and compare-and-swap, so any other operator is a loop around the second. */
final class RdmaAtomic implements DirectLink.Atomic {

    private final DirectLink link;
    private final MemorySegment old = Arena.ofAuto().allocate(JAVA_LONG);
    private long address;
    private int rkey;
    private @Nullable Op op;
    private long operand;
    private long expected;
    private boolean posted;
    private long completesAt;

    RdmaAtomic(DirectLink link) {
        this.link = link;
    }

    @Override
    public void start(long address, int rkey, @Nullable Op op, long operand, long expected) {
        this.address = address;
        this.rkey = rkey;
        this.op = op;
        this.operand = operand;
        this.expected = expected;
        posted = false;
    }

    @Override
    public boolean advance() {
        if (posted && link.completed() < completesAt) {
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
            posted = link.tryFetchAdd(address, rkey, op == Op.SUM ? operand : 0, old);
        } else {
            long value = op == null ? operand : Reductions.combine(op, Element.LONG, expected, operand);
            posted = link.tryCompareSwap(address, rkey, expected, value, old);
        }
        completesAt = link.posted();
        return false;
    }

    @Override
    public long result() {
        return old.get(JAVA_LONG, 0);
    }
}
