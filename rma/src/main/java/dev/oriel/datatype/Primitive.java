package dev.oriel.datatype;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.AddressLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** The kinds of value. In a long, a value is its bits, sign-extended. */
enum Primitive {
    BOOLEAN(1),
    BYTE(1),
    SHORT(2),
    CHAR(2),
    INT(4),
    LONG(8),
    FLOAT(4),
    DOUBLE(8),
    /** Anything else: it can be read and replaced, but not computed with. */
    OPAQUE(0);

    private static final Primitive[] BY_CODE = values();

    final int bytes;

    Primitive(int bytes) {
        this.bytes = bytes;
    }

    static Primitive of(ValueLayout layout) {
        return switch (layout) {
            case ValueLayout.OfDouble _ -> DOUBLE;
            case ValueLayout.OfLong _ -> LONG;
            case ValueLayout.OfInt _ -> INT;
            case ValueLayout.OfFloat _ -> FLOAT;
            case ValueLayout.OfShort _ -> SHORT;
            case ValueLayout.OfChar _ -> CHAR;
            case ValueLayout.OfByte _ -> BYTE;
            case ValueLayout.OfBoolean _ -> BOOLEAN;
            case AddressLayout _ -> OPAQUE;
        };
    }

    static Primitive fromCode(int code) {
        return BY_CODE[code];
    }

    @SuppressWarnings("EnumOrdinal") // All ranks of a job run the same protocol version.
    int code() {
        return ordinal();
    }

    boolean isInteger() {
        return this != BOOLEAN && this != OPAQUE && !isFloating();
    }

    boolean isFloating() {
        return this == FLOAT || this == DOUBLE;
    }

    long load(MemorySegment memory, long offset) {
        return switch (bytes) {
            case 8 -> memory.get(JAVA_LONG_UNALIGNED, offset);
            case 4 -> memory.get(JAVA_INT_UNALIGNED, offset);
            case 2 -> memory.get(JAVA_SHORT_UNALIGNED, offset) & (this == CHAR ? 0xFFFF : -1);
            default -> memory.get(JAVA_BYTE, offset);
        };
    }

    void store(MemorySegment memory, long offset, long bits) {
        switch (bytes) {
            case 8 -> memory.set(JAVA_LONG_UNALIGNED, offset, bits);
            case 4 -> memory.set(JAVA_INT_UNALIGNED, offset, (int) bits);
            case 2 -> memory.set(JAVA_SHORT_UNALIGNED, offset, (short) bits);
            default -> memory.set(JAVA_BYTE, offset, (byte) bits);
        }
    }
}
