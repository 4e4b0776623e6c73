package dev.oriel.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** The record being handled. It is reused, so a handler copies what it keeps. */
public final class Incoming {
    private MemorySegment buffer = MemorySegment.NULL;
    private long at;
    private int dataBytes;

    /** Moves to the record at an offset, which must end within the given bytes, and returns its size. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // Saves the collector's write barrier.
    public int wrap(MemorySegment buffer, long at, int availableBytes) {
        if (this.buffer != buffer) {
            this.buffer = buffer;
        }
        this.at = at;
        require(availableBytes >= Records.HEADER_BYTES, "a cut header");
        dataBytes = buffer.get(JAVA_CHAR_UNALIGNED, at + Records.DATA_BYTES);
        int bytes = Records.sizeOf(dataBytes);
        require(bytes <= availableBytes, "a length beyond the fragment");
        return bytes;
    }

    public RecordType type() {
        return RecordType.of(buffer.get(JAVA_BYTE, at + Records.TYPE));
    }

    public int flags() {
        return Byte.toUnsignedInt(buffer.get(JAVA_BYTE, at + Records.FLAGS));
    }

    public int detail() {
        return buffer.get(JAVA_INT_UNALIGNED, at + Records.DETAIL);
    }

    long context() {
        return buffer.get(JAVA_LONG_UNALIGNED, at + Records.CONTEXT);
    }

    public long first() {
        return buffer.get(JAVA_LONG_UNALIGNED, at + Records.FIRST);
    }

    public long second() {
        return buffer.get(JAVA_LONG_UNALIGNED, at + Records.SECOND);
    }

    /** Holds the record's data at {@link #dataOffset}. */
    public MemorySegment buffer() {
        return buffer;
    }

    public long dataOffset() {
        return at + Records.HEADER_BYTES;
    }

    public int dataBytes() {
        return dataBytes;
    }

    /** The long at an index in the data. */
    public long dataLong(int index) {
        require(dataBytes >= (index + 1) * Long.BYTES, "missing data");
        return buffer.get(JAVA_LONG_UNALIGNED, dataOffset() + (long) index * Long.BYTES);
    }

    public byte[] dataArray() {
        return buffer.asSlice(dataOffset(), dataBytes).toArray(JAVA_BYTE);
    }

    /** Refuses a record that no healthy rank sends. Like any exception from a handler, this cuts the sender off. */
    public void require(boolean wellFormed, String fault) {
        if (!wellFormed) {
            throw new IllegalArgumentException("a record with " + fault);
        }
    }
}
