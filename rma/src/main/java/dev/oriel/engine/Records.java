package dev.oriel.engine;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.transport.Link;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/** The format of a fragment: records back to back, each a header and then data padded to 8 bytes. */
public final class Records {
    /**
     * Each type of record gives its own meaning to flags, detail, first and second. From its lowest bit, the head holds
     * the type in 8 bits, the flags in 8, the size of the data in 16 and the detail in 32: one access moves them all.
     */
    private static final MemoryLayout HEADER = MemoryLayout.structLayout(
            JAVA_LONG.withName("head"),
            JAVA_LONG.withName("context"),
            JAVA_LONG.withName("first"),
            JAVA_LONG.withName("second"));

    static final int FLAGS_SHIFT = 8;
    static final int DATA_BYTES_SHIFT = 16;
    static final int DETAIL_SHIFT = 32;

    static final long HEAD = offsetOf("head");
    static final long CONTEXT = offsetOf("context");
    static final long FIRST = offsetOf("first");
    static final long SECOND = offsetOf("second");

    public static final int HEADER_BYTES = (int) HEADER.byteSize();
    public static final int MAX_DATA_BYTES = Link.FRAGMENT_BYTES - HEADER_BYTES;

    private Records() {}

    static int sizeOf(int dataBytes) {
        return HEADER_BYTES + ((dataBytes + 7) & -8);
    }

    public static void writeHeader(
            MemorySegment buffer,
            long at,
            RecordType type,
            long context,
            int flags,
            int detail,
            long first,
            long second,
            int dataBytes) {
        long head = type.code()
                | (flags & 0xffL) << FLAGS_SHIFT
                | (long) dataBytes << DATA_BYTES_SHIFT
                | (long) detail << DETAIL_SHIFT;
        buffer.set(JAVA_LONG_UNALIGNED, at + HEAD, head);
        buffer.set(JAVA_LONG_UNALIGNED, at + CONTEXT, context);
        buffer.set(JAVA_LONG_UNALIGNED, at + FIRST, first);
        buffer.set(JAVA_LONG_UNALIGNED, at + SECOND, second);
    }

    static void addDataBytes(MemorySegment buffer, long at, int bytes) {
        long head = buffer.get(JAVA_LONG_UNALIGNED, at + HEAD);
        buffer.set(JAVA_LONG_UNALIGNED, at + HEAD, head + ((long) bytes << DATA_BYTES_SHIFT));
    }

    private static long offsetOf(String field) {
        return HEADER.byteOffset(MemoryLayout.PathElement.groupElement(field));
    }
}
