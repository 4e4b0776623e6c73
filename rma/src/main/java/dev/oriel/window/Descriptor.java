package dev.oriel.window;

import dev.oriel.shm.SharedMemory;
import java.nio.ByteBuffer;

/**
 * What a member tells the others about its part of a new window.
 *
 * @param address where its card finds allocated memory, with the key
 * @param cardAtomics whether its card, and not a CPU, does all atomic operations on it
 */
record Descriptor(long bytes, SharedMemory.Handle memory, long address, int key, boolean cardAtomics) {
    static final int BYTES = 2 * Long.BYTES + SharedMemory.Handle.BYTES + Integer.BYTES + 1;

    static Descriptor readFrom(ByteBuffer in) {
        return new Descriptor(in.getLong(), SharedMemory.Handle.readFrom(in), in.getLong(), in.getInt(), in.get() != 0);
    }

    void writeTo(ByteBuffer out) {
        memory.writeTo(out.putLong(bytes));
        out.putLong(address).putInt(key).put((byte) (cardAtomics ? 1 : 0));
    }
}
