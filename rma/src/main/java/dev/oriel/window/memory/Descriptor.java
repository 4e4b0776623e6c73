package dev.oriel.window.memory;

import dev.oriel.shm.SharedMemory;
import java.nio.ByteBuffer;

/**
 * What a member tells the others about its part of a new window.
 *
 * @param address where its card finds allocated memory, with the key
 * @param lockAddress likewise for its {@link LockWords}, or 0 if no card may lock it
 * @param block the shared memory that holds exposed memory, from {@code blockOffset} on, if there is any
 * @param cardAtomics whether its card, and not a CPU, does all atomic operations on it
 * @param relaxedOrdering whether writes that its card has acknowledged may still pass each other
 */
public record Descriptor(
        long bytes,
        SharedMemory.Handle memory,
        long address,
        int key,
        long lockAddress,
        int lockKey,
        SharedMemory.Handle block,
        long blockOffset,
        boolean cardAtomics,
        boolean relaxedOrdering) {
    public static final int BYTES = 4 * Long.BYTES + 2 * SharedMemory.Handle.BYTES + 2 * Integer.BYTES + 2;
    public static final Descriptor NONE =
            new Descriptor(0, SharedMemory.Handle.NONE, 0, 0, 0, 0, SharedMemory.Handle.NONE, 0, false, false);

    public static Descriptor readFrom(ByteBuffer in) {
        return new Descriptor(
                in.getLong(),
                SharedMemory.Handle.readFrom(in),
                in.getLong(),
                in.getInt(),
                in.getLong(),
                in.getInt(),
                SharedMemory.Handle.readFrom(in),
                in.getLong(),
                in.get() != 0,
                in.get() != 0);
    }

    public void writeTo(ByteBuffer out) {
        memory.writeTo(out.putLong(bytes));
        out.putLong(address).putInt(key).putLong(lockAddress).putInt(lockKey);
        block.writeTo(out);
        out.putLong(blockOffset).put((byte) (cardAtomics ? 1 : 0)).put((byte) (relaxedOrdering ? 1 : 0));
    }
}
