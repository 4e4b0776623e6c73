package dev.oriel.window.memory;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** Single values of 4 or 8 bytes in memory, held as the bits of a long. */
public final class Words {
    private Words() {}

    public static long load(MemorySegment memory, long offset, int bytes) {
        return bytes == Long.BYTES ? memory.get(JAVA_LONG_UNALIGNED, offset) : memory.get(JAVA_INT_UNALIGNED, offset);
    }

    public static void store(MemorySegment memory, long offset, int bytes, long bits) {
        if (bytes == Long.BYTES) {
            memory.set(JAVA_LONG_UNALIGNED, offset, bits);
        } else {
            memory.set(JAVA_INT_UNALIGNED, offset, (int) bits);
        }
    }
}
