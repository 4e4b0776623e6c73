package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.util.Objects.requireNonNull;

import dev.oriel.Op;
import dev.oriel.transport.DirectLink;
import dev.oriel.wire.Incoming;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Takes fragments' atomic operations through this rank's own card, where that is the window's atomic domain. */
final class Relay {
    private static final int NO_ONE = -1;

    /** The old values, once an operation is done. */
    final MemorySegment results = Arena.ofAuto().allocate(Span.MAX_BYTES, Long.BYTES);

    private final DirectLink loopback;
    private final CardAtomic atomic = new CardAtomic();
    private int owner = NO_ONE;
    private long position;
    private boolean started;

    Relay(DirectLink loopback) {
        this.loopback = loopback;
    }

    boolean isBroken() {
        return !loopback.isConnected();
    }

    /**
     * Goes on with a record, which is offered again until this returns true. Without an operator, it is a
     * compare-and-exchange.
     */
    boolean advance(int member, Incoming record, Span span, Attachments.Attachment target, @Nullable Op op) {
        if (owner == NO_ONE) {
            owner = member;
            position = 0;
            started = false;
        }
        for (; owner == member && position < span.bytes; position += Long.BYTES, started = false) {
            if (!started) {
                started = true;
                long address = target.memory.address() + span.offsetAt(position) - target.start;
                long operand = op == Op.NO_OP
                        ? 0
                        : op == null
                                ? record.dataLong(1)
                                : record.buffer().get(JAVA_LONG_UNALIGNED, span.dataOffset + position);
                int key = requireNonNull(target.region).key();
                atomic.start(loopback, address, key, op, operand, op == null ? record.dataLong(0) : 0);
            }
            if (!atomic.advance(loopback)) {
                return false;
            }
            results.set(JAVA_LONG, position, atomic.result());
        }
        // The card answers before its store lands, and what follows the record may tell this rank to look.
        return owner == member && loopback.tryFlush() && loopback.completed() == loopback.posted() && forget(member);
    }

    /** Drops a member's operation, and tells whether there was one. */
    boolean forget(int member) {
        boolean owned = owner == member;
        if (owned) {
            owner = NO_ONE;
        }
        return owned;
    }
}
