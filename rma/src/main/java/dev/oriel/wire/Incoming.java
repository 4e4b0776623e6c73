package dev.oriel.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.transport.DamagedRecordException;
import java.lang.foreign.MemorySegment;

/** The record being handled. It is reused, so a handler copies what it keeps. */
public final class Incoming {
    private MemorySegment buffer = MemorySegment.NULL;
    private long at;
    private long head;
    private long context;
    private long low;
    private long high;

    /** Moves to the record at an offset, which must end within the given bytes, and returns its size. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // Saves the collector's write barrier.
    public int wrap(MemorySegment buffer, long at, int availableBytes) {
        if (this.buffer != buffer) {
            this.buffer = buffer;
        }
        this.at = at;
        require(availableBytes >= RecordFormat.HEADER_BYTES, "a cut header");
        head = buffer.get(JAVA_LONG_UNALIGNED, at + RecordFormat.HEAD);
        context = buffer.get(JAVA_LONG_UNALIGNED, at + RecordFormat.CONTEXT);
        low = buffer.get(JAVA_LONG_UNALIGNED, at + RecordFormat.LOW);
        high = buffer.get(JAVA_LONG_UNALIGNED, at + RecordFormat.HIGH);
        require(RecordType.exists((byte) head), "an unknown type");
        int bytes = RecordFormat.sizeOf(dataBytes());
        require(bytes <= availableBytes, "a length beyond the fragment");
        return bytes;
    }

    public RecordType type() {
        return RecordType.of((byte) head);
    }

    public long context() {
        return context;
    }

    public long getLong(Codec.Field field) {
        assert field.type() == type();
        long word = field.word() == 0 ? head : field.word() == 1 ? low : high;
        return word >>> field.shift() & -1L >>> -field.bits();
    }

    /** The constant whose ordinal is in a field. */
    public <E> E getEnum(Codec.Field field, E[] constants) {
        long ordinal = getLong(field);
        require(ordinal < constants.length, "an unknown constant");
        return constants[(int) ordinal];
    }

    public int getInt(Codec.Field field) {
        return (int) getLong(field);
    }

    public boolean is(Codec.Field flag) {
        return getLong(flag) != 0;
    }

    /** Holds the record's data at {@link #dataOffset}. */
    public MemorySegment buffer() {
        return buffer;
    }

    public long dataOffset() {
        return at + RecordFormat.HEADER_BYTES;
    }

    public int dataBytes() {
        return (int) (head >> RecordFormat.DATA_BYTES_SHIFT) & 0xffff;
    }

    /** The long at an index in the data. */
    public long dataLong(int index) {
        require(dataBytes() >= (index + 1) * Long.BYTES, "missing data");
        return buffer.get(JAVA_LONG_UNALIGNED, dataOffset() + (long) index * Long.BYTES);
    }

    public byte[] dataArray() {
        return buffer.asSlice(dataOffset(), dataBytes()).toArray(JAVA_BYTE);
    }

    /** Refuses a record that no healthy rank sends. This cuts the sender off. */
    public void require(boolean wellFormed, String fault) {
        if (!wellFormed) {
            throw new DamagedRecordException(fault);
        }
    }
}
