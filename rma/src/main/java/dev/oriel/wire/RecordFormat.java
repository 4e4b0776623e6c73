package dev.oriel.wire;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.transport.Link;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/** The format of a fragment: records back to back, each a header and then data padded to 8 bytes. */
public final class RecordFormat {
    /**
     * From its lowest bit, the head holds the type in 8 bits, fields in 8, the size of the data in 16 and a field in
     * 32. The last two words hold more fields, which the type's {@link Codec} names.
     */
    private static final MemoryLayout HEADER = MemoryLayout.structLayout(
            JAVA_LONG.withName("head"),
            JAVA_LONG.withName("context"),
            JAVA_LONG.withName("low"),
            JAVA_LONG.withName("high"));

    static final int FLAGS_SHIFT = 8;
    static final int DATA_BYTES_SHIFT = 16;

    static final long HEAD = offsetOf("head");
    static final long CONTEXT = offsetOf("context");
    static final long LOW = offsetOf("low");
    static final long HIGH = offsetOf("high");

    public static final int HEADER_BYTES = (int) HEADER.byteSize();

    /** Two such records fit in the largest packet that TCP builds, which is 64 KiB less its headers. */
    public static final int MAX_DATA_BYTES = Link.FRAGMENT_BYTES - 320;

    private RecordFormat() {}

    static int sizeOf(int dataBytes) {
        return HEADER_BYTES + ((dataBytes + 7) & -8);
    }

    static void writeHeader(MemorySegment buffer, long at, Outgoing record, int dataBytes) {
        buffer.set(JAVA_LONG_UNALIGNED, at + HEAD, record.head | (long) dataBytes << DATA_BYTES_SHIFT);
        buffer.set(JAVA_LONG_UNALIGNED, at + CONTEXT, record.context);
        buffer.set(JAVA_LONG_UNALIGNED, at + LOW, record.low);
        buffer.set(JAVA_LONG_UNALIGNED, at + HIGH, record.high);
    }

    static void addDataBytes(MemorySegment buffer, long at, int bytes) {
        long head = buffer.get(JAVA_LONG_UNALIGNED, at + HEAD);
        buffer.set(JAVA_LONG_UNALIGNED, at + HEAD, head + ((long) bytes << DATA_BYTES_SHIFT));
    }

    private static long offsetOf(String field) {
        return HEADER.byteOffset(MemoryLayout.PathElement.groupElement(field));
    }
}
