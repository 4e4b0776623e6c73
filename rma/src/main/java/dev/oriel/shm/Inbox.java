package dev.oriel.shm;

import static dev.oriel.ffm.jdk.Buffers.asNative;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.oriel.ffm.libc.Linux;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.BitUtil;

/** The shared memory in which a rank receives: a doorbell, and a ring for each sender that has taken a slot. */
record Inbox(MemorySegment memory, int slots) {

    static final int MAX_SLOTS = ShmProvider.MAX_RANKS_PER_HOST;

    private static final MemoryLayout HEADER = MemoryLayout.structLayout(
            JAVA_INT.withName("doorbell"),
            JAVA_INT.withName("closed"),
            JAVA_INT.withName("slotsTaken"),
            JAVA_INT.withName("announcements"),
            MemoryLayout.paddingLayout(112),
            MemoryLayout.sequenceLayout(MAX_SLOTS, JAVA_INT).withName("senders"));
    private static final long DOORBELL = HEADER.byteOffset(groupElement("doorbell"));
    private static final long CLOSED = HEADER.byteOffset(groupElement("closed"));
    private static final long SLOTS_TAKEN = HEADER.byteOffset(groupElement("slotsTaken"));
    private static final long ANNOUNCEMENTS = HEADER.byteOffset(groupElement("announcements"));
    private static final long SENDERS = HEADER.byteOffset(groupElement("senders"));
    private static final VarHandle INT = JAVA_INT.varHandle();

    static final long HEADER_BYTES = BitUtil.align(HEADER.byteSize(), 4096);

    // The doorbell's states.
    private static final int IDLE = 0;
    private static final int ARMED = 1;
    private static final int RUNG = 2;

    static long ringOffset(int slot) {
        return HEADER_BYTES + slot * Ring.BYTES;
    }

    Ring ring(int slot) {
        return new Ring(memory.asSlice(ringOffset(slot), Ring.BYTES));
    }

    /** Returns a slot, which is out of range if there are too many senders. */
    int takeSlot() {
        return (int) INT.getAndAdd(asNative(memory), SLOTS_TAKEN, 1);
    }

    void announce(int slot, int sender) {
        INT.setRelease(asNative(memory), SENDERS + (long) slot * Integer.BYTES, sender + 1);
        INT.getAndAdd(asNative(memory), ANNOUNCEMENTS, 1);
    }

    int announcements() {
        return (int) INT.getVolatile(asNative(memory), ANNOUNCEMENTS);
    }

    int slotsTaken() {
        return Math.min((int) INT.getVolatile(asNative(memory), SLOTS_TAKEN), slots);
    }

    /** The rank that sends in a slot, or -1 if it has yet to say. */
    int senderIn(int slot) {
        return (int) INT.getVolatile(asNative(memory), SENDERS + (long) slot * Integer.BYTES) - 1;
    }

    /** After this, the owner must look for work once more. Returns false if the doorbell has rung already. */
    boolean arm() {
        return (int) INT.compareAndExchange(asNative(memory), DOORBELL, IDLE, ARMED) != RUNG;
    }

    void sleepWhileArmed(long timeoutNanos, MemorySegment scratch) {
        Linux.futexWait(memory.address() + DOORBELL, ARMED, timeoutNanos, scratch);
    }

    void ringIfArmed() {
        // The owner arms and then looks for work. A sender stores and then looks here, so one sees the other.
        VarHandle.fullFence();
        if ((int) INT.getVolatile(asNative(memory), DOORBELL) == ARMED) {
            ringNow();
        }
    }

    void ringNow() {
        if ((int) INT.getAndSet(asNative(memory), DOORBELL, RUNG) == ARMED) {
            Linux.futexWake(memory.address() + DOORBELL);
        }
    }

    /** Tells whether the doorbell has rung since the last call. */
    boolean answer() {
        return (int) INT.getVolatile(asNative(memory), DOORBELL) == RUNG
                && INT.compareAndSet(asNative(memory), DOORBELL, RUNG, IDLE);
    }

    void close() {
        INT.setVolatile(asNative(memory), CLOSED, 1);
    }

    boolean isClosed() {
        return (int) INT.getVolatile(asNative(memory), CLOSED) != 0;
    }
}
