package dev.oriel.window.memory;

import dev.oriel.shm.SharedMemory;
import java.nio.ByteBuffer;

/**
 * What a member tells the others about its part of a new window.
 *
 * @param address where its card finds allocated memory, with the key
 * @param cardAtomics whether its card, and not a CPU, does all atomic operations on it
 */
public record Descriptor(long bytes, SharedMemory.Handle memory, long address, int key, boolean cardAtomics) {
    public static final int BYTES = 2 * Long.BYTES + SharedMemory.Handle.BYTES + Integer.BYTES + 1;

    public static Descriptor readFrom(ByteBuffer in) {
        return new Descriptor(in.getLong(), SharedMemory.Handle.readFrom(in), in.getLong(), in.getInt(), in.get() != 0);
    }

    public void writeTo(ByteBuffer out) {
        memory.writeTo(out.putLong(bytes));
        out.putLong(address).putInt(key).put((byte) (cardAtomics ? 1 : 0));
    }
}
