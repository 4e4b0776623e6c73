package dev.oriel.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.transport.Link;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/** The format of a fragment: records back to back, each a header and then data padded to 8 bytes. */
public final class Records {
    /** Each type of record gives its own meaning to flags, detail, first and second. */
    private static final MemoryLayout HEADER = MemoryLayout.structLayout(
            JAVA_BYTE.withName("type"),
            JAVA_BYTE.withName("flags"),
            JAVA_CHAR.withName("dataBytes"),
            JAVA_INT.withName("detail"),
            JAVA_LONG.withName("context"),
            JAVA_LONG.withName("first"),
            JAVA_LONG.withName("second"));

    static final long TYPE = offsetOf("type");
    static final long FLAGS = offsetOf("flags");
    static final long DATA_BYTES = offsetOf("dataBytes");
    static final long DETAIL = offsetOf("detail");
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
        buffer.set(JAVA_BYTE, at + TYPE, (byte) type.code());
        buffer.set(JAVA_BYTE, at + FLAGS, (byte) flags);
        buffer.set(JAVA_CHAR_UNALIGNED, at + DATA_BYTES, (char) dataBytes);
        buffer.set(JAVA_INT_UNALIGNED, at + DETAIL, detail);
        buffer.set(JAVA_LONG_UNALIGNED, at + CONTEXT, context);
        buffer.set(JAVA_LONG_UNALIGNED, at + FIRST, first);
        buffer.set(JAVA_LONG_UNALIGNED, at + SECOND, second);
    }

    private static long offsetOf(String field) {
        return HEADER.byteOffset(MemoryLayout.PathElement.groupElement(field));
    }
}
