package dev.oriel.window;

import static dev.oriel.memory.Buffers.asNative;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.BitUtil;

/**
 * The shared memory ahead of each rank's part of a window. Ranks on its host write to it themselves; for the others,
 * its owner does. The counts only grow and have one writer each, so an early notice for a later epoch is just kept.
 */
record ControlBlock(MemorySegment memory) {
    static final int SIGNALS = 256;
    static final int FENCE_SLOTS = 24;
    private static final int PAGE_BYTES = 4096;

    private static final MemoryLayout HEADER = structLayout(
            JAVA_LONG.withName("accumulateLock"),
            paddingLayout(120),
            JAVA_LONG.withName("lockTickets"),
            JAVA_LONG.withName("soloHolder"),
            paddingLayout(112),
            sequenceLayout(FENCE_SLOTS, JAVA_LONG).withName("fences"),
            sequenceLayout(SIGNALS, JAVA_LONG).withName("signals"));

    /** One cache line for each member, behind the header. */
    private static final MemoryLayout MEMBER = structLayout(
            JAVA_LONG.withName("lockRequest"),
            JAVA_LONG.withName("posts"),
            JAVA_LONG.withName("completes"),
            JAVA_LONG.withName("fragmentsAnnounced"),
            JAVA_LONG.withName("fragmentsApplied"),
            JAVA_LONG.withName("fragmentsSent"),
            paddingLayout(16));

    static final long ACCUMULATE_LOCK = HEADER.byteOffset(groupElement("accumulateLock"));
    static final long LOCK_TICKETS = HEADER.byteOffset(groupElement("lockTickets"));
    static final long SOLO_HOLDER = HEADER.byteOffset(groupElement("soloHolder"));
    private static final long FENCES = HEADER.byteOffset(groupElement("fences"));
    private static final long SIGNAL_COUNTS = HEADER.byteOffset(groupElement("signals"));
    private static final long MEMBER_BYTES = MEMBER.byteSize();
    private static final long LOCK_REQUEST = ofFirstMember("lockRequest");
    private static final long POSTS = ofFirstMember("posts");
    private static final long COMPLETES = ofFirstMember("completes");
    private static final long ANNOUNCED = ofFirstMember("fragmentsAnnounced");
    private static final long APPLIED = ofFirstMember("fragmentsApplied");
    private static final long SENT = ofFirstMember("fragmentsSent");
    private static final VarHandle WORD = JAVA_LONG.varHandle();

    /** Whole pages, so that the data behind it is aligned for anything. */
    static long bytesFor(int members) {
        return BitUtil.align(HEADER.byteSize() + members * MEMBER_BYTES, PAGE_BYTES);
    }

    static long fence(int slot) {
        return FENCES + (long) slot * Long.BYTES;
    }

    static long signal(int signal) {
        return SIGNAL_COUNTS + (long) signal * Long.BYTES;
    }

    static long lockRequest(int member) {
        return LOCK_REQUEST + member * MEMBER_BYTES;
    }

    /** How often that member has posted to the owner. */
    static long posts(int member) {
        return POSTS + member * MEMBER_BYTES;
    }

    /** How many access epochs on the owner that member has completed. */
    static long completes(int member) {
        return COMPLETES + member * MEMBER_BYTES;
    }

    /** How many fragments that member had sent here when it last completed. */
    static long fragmentsAnnounced(int member) {
        return ANNOUNCED + member * MEMBER_BYTES;
    }

    /** How many of that member's fragments the owner has applied. */
    static long fragmentsApplied(int member) {
        return APPLIED + member * MEMBER_BYTES;
    }

    /** How many fragments the owner has sent to that member. */
    static long fragmentsSent(int member) {
        return SENT + member * MEMBER_BYTES;
    }

    long get(long word) {
        return (long) WORD.getVolatile(asNative(memory), word);
    }

    /** Release: whoever sees the value also sees what was written before. */
    void set(long word, long value) {
        WORD.setRelease(asNative(memory), word, value);
    }

    /** Adds one to a word that has no other writer. */
    void count(long word) {
        set(word, memory.get(JAVA_LONG, word) + 1);
    }

    long getAndAdd(long word, long addend) {
        return (long) WORD.getAndAdd(asNative(memory), word, addend);
    }

    boolean compareAndSet(long word, long expected, long value) {
        return WORD.compareAndSet(asNative(memory), word, expected, value);
    }

    /** Frees the locks that a member's threads take without the engine's. Each holds its holder's number plus one. */
    void freeLocksOf(int member) {
        compareAndSet(ACCUMULATE_LOCK, member + 1L, 0);
        compareAndSet(SOLO_HOLDER, member + 1L, 0);
    }

    private static long ofFirstMember(String field) {
        return HEADER.byteSize() + MEMBER.byteOffset(groupElement(field));
    }
}
