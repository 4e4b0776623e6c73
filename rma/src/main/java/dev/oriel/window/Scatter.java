package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.datatype.Reductions;
import dev.oriel.transport.Link;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Puts and accumulates of 8 bytes to an allocated window, where none can miss. A run of like ones shares a record: its
 * {@code first} and {@code second} are an offset and a value, and its data is more such pairs.
 */
final class Scatter {
    /** The flags of a record of puts. Those of accumulates are the operator, and their detail is the element. */
    static final int PUTS = 0x80;

    private static final int PAIR_BYTES = 2 * Long.BYTES;

    private final Outstanding outstanding;
    private final Channel channel;
    private long mark = -1;
    private int lastFlags;
    private int lastDetail;

    Scatter(Outstanding outstanding) {
        this.outstanding = outstanding;
        channel = outstanding.channel;
    }

    void put(long offset, long value) {
        add(PUTS, 0, offset, value, "put");
    }

    void accumulate(long offset, Element element, long operand, Op op) {
        add(Span.codeOf(op), element.code(), offset, operand, "accumulate");
    }

    /**
     * Applies a record at its target, and returns false if it must be offered again. The window's own bounds refuse a
     * damaged offset.
     *
     * @param lock null if the CPU changes each long atomically
     */
    static boolean serve(Incoming record, MemorySegment window, Elements elements, @Nullable AccumulateLock lock) {
        record.require(record.dataBytes() % PAIR_BYTES == 0, "half a pair");
        if (record.flags() == PUTS) {
            applyAll(record, window, null, Element.LONG, false);
            return true;
        }
        Op op = Span.operatorOf(record);
        Element element = elements.fromCode(record.detail());
        record.require(
                (element.isLong() || (lock != null && element.equals(Element.DOUBLE))) && element.supports(op),
                "operands that do not fit");
        if (lock != null && !lock.tryAcquire()) {
            return false;
        }
        try {
            applyAll(record, window, op, element, lock == null);
            return true;
        } finally {
            if (lock != null) {
                lock.release();
            }
        }
    }

    private static void applyAll(
            Incoming record, MemorySegment window, @Nullable Op op, Element element, boolean longAtomics) {
        apply(window, record.first(), record.second(), op, element, longAtomics);
        MemorySegment pairs = record.buffer();
        for (long at = record.dataOffset(), end = at + record.dataBytes(); at < end; at += PAIR_BYTES) {
            long offset = pairs.get(JAVA_LONG_UNALIGNED, at);
            apply(window, offset, pairs.get(JAVA_LONG_UNALIGNED, at + Long.BYTES), op, element, longAtomics);
        }
    }

    private static void apply(
            MemorySegment window, long offset, long value, @Nullable Op op, Element element, boolean longAtomics) {
        if (op == null) {
            window.set(JAVA_LONG_UNALIGNED, offset, value);
        } else if (longAtomics) {
            Words.atomicFetchAndOp(window, offset, value, op);
        } else {
            long old = window.get(JAVA_LONG_UNALIGNED, offset);
            window.set(JAVA_LONG_UNALIGNED, offset, Reductions.combine(op, element, old, value));
        }
    }

    private void add(int flags, int detail, long offset, long value, String call) {
        outstanding.awaitRoom(false, call);
        long at = flags == lastFlags && detail == lastDetail ? channel.tryExtend(mark, PAIR_BYTES) : Link.FULL;
        if (at != Link.FULL) {
            channel.buffer().set(JAVA_LONG_UNALIGNED, at, offset);
            channel.buffer().set(JAVA_LONG_UNALIGNED, at + Long.BYTES, value);
            return;
        }
        channel.begin(RecordType.SCATTER, outstanding.context.id(), flags, detail, offset, value, 0);
        outstanding.commit();
        mark = channel.mark();
        lastFlags = flags;
        lastDetail = detail;
    }
}
