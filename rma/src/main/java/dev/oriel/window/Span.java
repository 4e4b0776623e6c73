package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Op;
import dev.oriel.datatype.Run;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordFormat;
import dev.oriel.wire.RecordType;

/**
 * The bytes of a window that a record names: {@code second} of them, from offset {@code first}. If they are strided,
 * the data starts with the block size and the stride, so a target needs no datatype. An instance holds a decoded one.
 */
final class Span {
    // A record's flags. Below these is the operator of an accumulate, whose element is the record's detail.
    static final int PAYLOAD = 0x40;
    private static final int STRIDED = 0x80;
    private static final int OPERATOR = 0x3f;
    private static final Op[] OPERATORS = Op.values();

    private static final int PREFIX_BYTES = 2 * Long.BYTES;

    /** The most that one record can move without a payload. */
    static final int MAX_BYTES = RecordFormat.MAX_DATA_BYTES - PREFIX_BYTES;

    long offset;
    long bytes;
    long blockBytes;
    long strideBytes;
    long count;
    boolean hasPayload;

    /** Where the packed data is in the record's buffer, and how much of it. */
    long dataOffset;

    int dataBytes;

    /** The blocks lie within these bytes. */
    long lowest;

    long extentBytes;

    @SuppressWarnings("EnumOrdinal") // All ranks of a job run the same protocol version.
    static int codeOf(Op op) {
        return op.ordinal();
    }

    static Op operatorOf(Incoming record) {
        return OPERATORS[record.flags() & OPERATOR];
    }

    /** Begins a record for a run, and returns where its packed data goes. */
    static long begin(
            Channel channel, RecordType type, long context, int flags, int detail, long base, Run run, int dataBytes) {
        long offset = base + run.offset;
        long bytes = run.blockBytes * run.count;
        if (run.count == 1) {
            return channel.begin(type, context, flags, detail, offset, bytes, dataBytes);
        }
        long at = channel.begin(type, context, flags | STRIDED, detail, offset, bytes, PREFIX_BYTES + dataBytes);
        channel.buffer().set(JAVA_LONG_UNALIGNED, at, run.blockBytes);
        channel.buffer().set(JAVA_LONG_UNALIGNED, at + Long.BYTES, run.strideBytes);
        return at + PREFIX_BYTES;
    }

    /** Reads a record's span, and refuses any that overflows or is too large. */
    void decode(Incoming record) {
        boolean strided = (record.flags() & STRIDED) != 0;
        hasPayload = (record.flags() & PAYLOAD) != 0;
        offset = record.first();
        bytes = record.second();
        blockBytes = strided ? record.dataLong(0) : bytes;
        strideBytes = strided ? record.dataLong(1) : bytes;
        record.require(bytes > 0 && bytes <= (hasPayload ? Channel.MAX_PAYLOAD_BYTES : MAX_BYTES), "a wrong size");
        record.require(!strided || (!hasPayload && blockBytes > 0 && bytes % blockBytes == 0), "a wrong block size");
        count = strided ? bytes / blockBytes : 1;
        dataOffset = record.dataOffset() + (strided ? PREFIX_BYTES : 0);
        dataBytes = record.dataBytes() - (strided ? PREFIX_BYTES : 0);
        long lastBlock = Math.multiplyExact(count - 1, strideBytes);
        lowest = Math.addExact(offset, Math.min(0, lastBlock));
        extentBytes = Math.addExact(Math.absExact(lastBlock), blockBytes);
    }

    /** The offset of the byte at a position in the packed data. */
    long offsetAt(long position) {
        return offset + position / blockBytes * strideBytes + position % blockBytes;
    }
}
