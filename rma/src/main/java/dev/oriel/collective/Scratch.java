package dev.oriel.collective;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Working memory that grows to what a collective needs. Algorithms cut large data into pieces that fit. */
final class Scratch {
    static final int PIECE_BYTES = 512 * 1024;

    private MemorySegment memory = MemorySegment.NULL;

    /** The contents are lost if the memory has to grow. */
    MemorySegment atLeast(long bytes) {
        if (memory.byteSize() < bytes) {
            memory = Arena.ofAuto().allocate(Math.max(bytes, Math.min(2 * memory.byteSize(), PIECE_BYTES)), 64);
        }
        return memory;
    }
}
