package dev.oriel.window.memory;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.group.Contexts;
import java.lang.foreign.MemoryLayout;

/**
 * The words that say who holds one target's lock, side by side so that a card fetches them in one read.
 *
 * <p>A card's atomics are not atomic against a CPU's, so each word is changed by only one of the two. Whoever wants the
 * lock first changes a word of its own kind and then reads the others; of two that conflict, one thus sees the other.
 */
public final class LockWords {
    private static final MemoryLayout HEAD = MemoryLayout.structLayout(
            JAVA_LONG.withName("tickets"),
            JAVA_LONG.withName("uncontendedHolder"),
            JAVA_LONG.withName("isOpenToCards"),
            JAVA_LONG.withName("cardHolder"));

    /** The CPUs' queue: its next ticket, and how many shared and exclusive requests are in it. */
    public static final long TICKETS = HEAD.byteOffset(groupElement("tickets"));

    /** The member, plus one, that has claimed the exclusive lock by its CPU, past the queue. */
    public static final long UNCONTENDED_HOLDER = HEAD.byteOffset(groupElement("uncontendedHolder"));

    /** Set before any member can lock. While it is 0, so are the words behind it. */
    public static final long IS_OPEN_TO_CARDS = HEAD.byteOffset(groupElement("isOpenToCards"));

    /** The member, plus one, that has claimed the exclusive lock by its card. */
    public static final long CARD_HOLDER = HEAD.byteOffset(groupElement("cardHolder"));

    /** One bit for each member, set while it has claimed a shared lock by its card. */
    public static final long CARD_SHARERS = HEAD.byteSize();

    // The fields of TICKETS.
    static final long ONE_SHARED = 1;
    static final long ONE_EXCLUSIVE = 1L << Contexts.RANK_BITS;
    static final long ONE_TICKET = 1L << (2 * Contexts.RANK_BITS);
    static final long COUNTS = ONE_TICKET - 1;

    private LockWords() {}

    public static long bytesFor(int members) {
        return sharerWordOf(members - 1) + Long.BYTES;
    }

    public static long sharerWordOf(int member) {
        return CARD_SHARERS + (long) (member / Long.SIZE) * Long.BYTES;
    }

    /** Whether the queue holds a request that conflicts with one of this mode. */
    public static boolean conflicts(long tickets, boolean exclusive) {
        return (tickets & COUNTS) >= (exclusive ? ONE_SHARED : ONE_EXCLUSIVE);
    }
}
