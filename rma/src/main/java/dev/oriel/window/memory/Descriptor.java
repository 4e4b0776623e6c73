package dev.oriel.window.memory;

import dev.oriel.ffm.linux.SharedMemory;
import java.nio.ByteBuffer;

/**
 * What a member tells the others about its part of a new window.
 *
 * @param address the address of its allocated memory, which {@code rkey} covers
 * @param lockAddress the address of its lock's words, or 0 if no NIC may lock it
 * @param block the shared memory that holds exposed memory, from {@code blockOffset} on, if there is any
 * @param nicAtomics whether its NIC, and not a CPU, does all atomic operations on it
 */
public record Descriptor(
        long bytes,
        SharedMemory.Handle memory,
        long address,
        int rkey,
        long lockAddress,
        int lockRkey,
        SharedMemory.Handle block,
        long blockOffset,
        boolean nicAtomics) {
    public static final int BYTES = 4 * Long.BYTES + 2 * SharedMemory.Handle.BYTES + 2 * Integer.BYTES + 1;
    public static final Descriptor NONE =
            new Descriptor(0, SharedMemory.Handle.NONE, 0, 0, 0, 0, SharedMemory.Handle.NONE, 0, false);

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
                in.get() != 0);
    }

    public void writeTo(ByteBuffer out) {
        memory.writeTo(out.putLong(bytes));
        out.putLong(address).putInt(rkey).putLong(lockAddress).putInt(lockRkey);
        block.writeTo(out);
        out.putLong(blockOffset).put((byte) (nicAtomics ? 1 : 0));
    }
}
