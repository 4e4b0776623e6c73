package dev.oriel.window.memory;

import static dev.oriel.ffm.jdk.Buffers.asNative;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.BitUtil;

/**
 * The shared memory ahead of each rank's part of a window. Ranks on its host write to it themselves; for the others,
 * its owner does. The counts only grow and have one writer each, so an early notice for a later epoch is just kept.
 */
public record ControlBlock(MemorySegment memory) {
    public static final int SIGNALS = 256;
    private static final int PAGE_BYTES = 4096;
    private static final MemoryLayout HEADER = MemoryLayout.structLayout(
            JAVA_LONG.withName("accumulateLock"),
            JAVA_LONG.withName("withdrawal"),
            MemoryLayout.paddingLayout(112),
            MemoryLayout.sequenceLayout(SIGNALS, JAVA_LONG).withName("signals"));
    private static final long FIRST_SIGNAL = HEADER.byteOffset(groupElement("signals"));
    private static final long WITHDRAWAL = HEADER.byteOffset(groupElement("withdrawal"));
    private static final long WITHDRAWN = 2;
    private static final long FIRST_MEMBER = HEADER.byteSize();
    private static final long MEMBER_BYTES = 64;
    private static final VarHandle WORD = JAVA_LONG.varHandle();

    static final long ACCUMULATE_LOCK = HEADER.byteOffset(groupElement("accumulateLock"));

    /** The words of the cache line that each member has behind the header. */
    public enum Slot {

        /** How often it has posted to the owner. */
        POSTS,
        /** How many access epochs on the owner it has completed. */
        COMPLETES,
        /** Its request in the queue for the lock. */
        LOCK_REQUEST,
        /** How many records it had sent here before its last complete, if that notice could pass them. */
        RECORDS_ANNOUNCED,
        /** How many of its records the owner has applied. */
        RECORDS_APPLIED,
        /** How many of its threads are in the middle of an access to the exposed memory, through a mapping. */
        EXPOSED_ACCESSES;

        @SuppressWarnings("EnumOrdinal") // All ranks of a job run the same protocol version.
        public long of(int member) {
            return FIRST_MEMBER + member * MEMBER_BYTES + (long) ordinal() * Long.BYTES;
        }
    }

    /** The size is whole pages, so that the data after the block is aligned for any type. */
    public static long bytesFor(int members) {
        return BitUtil.align(lockOffset(members) + lockBytes(members), PAGE_BYTES);
    }

    /** The words that say who holds the lock. They come last, since their size varies. */
    public ControlBlock lockWords(int members) {
        return new ControlBlock(memory.asSlice(lockOffset(members), lockBytes(members)));
    }

    /** Three words, and a bit for each member. */
    private static long lockBytes(int members) {
        return (3L + Math.ceilDiv(members, Long.SIZE)) * Long.BYTES;
    }

    private static long lockOffset(int members) {
        // Processors fetch cache lines in pairs.
        return BitUtil.align(FIRST_MEMBER + members * MEMBER_BYTES, 2 * MEMBER_BYTES);
    }

    public static long signal(int signal) {
        return FIRST_SIGNAL + (long) signal * Long.BYTES;
    }

    public long get(long word) {
        return (long) WORD.getVolatile(asNative(memory), word);
    }

    /** Release: whoever sees the value also sees what was written before. */
    public void set(long word, long value) {
        WORD.setRelease(asNative(memory), word, value);
    }

    /** Adds one to a word that has no other writer. */
    public void count(long word) {
        set(word, asNative(memory).get(JAVA_LONG, word) + 1);
    }

    public long getAndAdd(long word, long addend) {
        return (long) WORD.getAndAdd(asNative(memory), word, addend);
    }

    /** Counts an access, and tells whether it may go on. If it races with a withdrawal, one sees the other. */
    public boolean enterExposed(int member) {
        getAndAdd(Slot.EXPOSED_ACCESSES.of(member), 1);
        return get(WITHDRAWAL) == 0;
    }

    /** Ends an access, and tells whether the memory lasted. A rank that stops withdraws it without waiting. */
    public boolean exitExposed(int member) {
        VarHandle.acquireFence();
        boolean wasThere = get(WITHDRAWAL) < WITHDRAWN;
        getAndAdd(Slot.EXPOSED_ACCESSES.of(member), -1);
        return wasThere;
    }

    /** The owner calls this twice: to admit no more accesses, and once those under way have ended. */
    void withdrawExposed() {
        getAndAdd(WITHDRAWAL, 1);
    }

    public boolean compareAndSet(long word, long expected, long value) {
        return WORD.compareAndSet(asNative(memory), word, expected, value);
    }

    /** Frees the accumulate lock and access count that a member's threads held when their views were closed. */
    static void endAccessesOf(MemorySegment part, int member) {
        // Plain accesses, since the first use of a VarHandle takes heap. No one else changes these words meanwhile.
        VarHandle.fullFence();
        part.set(JAVA_LONG, Slot.EXPOSED_ACCESSES.of(member), 0);
        if (part.get(JAVA_LONG, ACCUMULATE_LOCK) == member + 1L) {
            part.set(JAVA_LONG, ACCUMULATE_LOCK, 0);
        }
    }
}
