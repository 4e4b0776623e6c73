package dev.oriel.window.server;

import dev.oriel.Op;
import dev.oriel.window.path.Opcode;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.WindowRecords.Operation;

/** The decoded and checked fields of an {@link Operation} record. One object is reused for all records. */
final class IncomingOperation {
    static final Op[] OPERATORS = Op.values();
    private static final Opcode[] OPCODES = Opcode.values();
    /** More than any window has, and small enough that a record's blocks cannot overflow a long. */
    private static final long MAX_STRIDE_BYTES = 1L << 47;

    Opcode opcode = Opcode.PUT;
    boolean isZeroCopy;
    long offset;
    long bytes;
    long blockBytes;
    long strideBytes;
    long count;
    /** Where the packed data is in the record's buffer. */
    long dataOffset;

    int dataBytes;
    /** The blocks lie within {@link #extentBytes} from here. */
    long lowest;

    long extentBytes;

    /** Refuses a record whose range overflows or is too large. */
    void decode(Incoming record) {
        boolean strided = record.is(Operation.IS_STRIDED);
        opcode = record.getEnum(Operation.OPCODE, OPCODES);
        isZeroCopy = record.is(Operation.IS_ZERO_COPY);
        offset = record.getLong(Operation.OFFSET);
        bytes = record.getLong(Operation.BYTES);
        blockBytes = strided ? record.dataLong(0) : bytes;
        strideBytes = strided ? record.dataLong(1) : bytes;
        long maxBytes = isZeroCopy ? Channel.MAX_ZERO_COPY_BYTES : Operation.MAX_BYTES;
        record.require(bytes > 0 && bytes <= maxBytes, "a wrong size");
        record.require(!strided || (!isZeroCopy && blockBytes > 0 && bytes % blockBytes == 0), "a wrong block size");
        count = strided ? bytes / blockBytes : 1;
        dataOffset = record.dataOffset() + (strided ? Operation.STRIDE_PREFIX_BYTES : 0);
        dataBytes = record.dataBytes() - (strided ? Operation.STRIDE_PREFIX_BYTES : 0);
        record.require(
                count == 1 || (strideBytes > -MAX_STRIDE_BYTES && strideBytes < MAX_STRIDE_BYTES), "a wrong stride");
        long lastBlock = (count - 1) * strideBytes;
        lowest = offset + Math.min(0, lastBlock);
        extentBytes = Math.abs(lastBlock) + blockBytes;
        record.require(lowest <= offset, "a wrong offset");
    }

    /** The offset of the byte at a position in the packed data. */
    long offsetAt(long position) {
        return offset + position / blockBytes * strideBytes + position % blockBytes;
    }
}
