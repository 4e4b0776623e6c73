package dev.oriel.window.lock;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.group.Contexts;
import dev.oriel.window.memory.ControlBlock;
import java.lang.foreign.MemoryLayout;

/**
 * The words that say who holds one target's lock, side by side so that a NIC fetches them in one read.
 *
 * <p>There are three ways to take the lock: a request in the queue, a fast claim by a CPU, and a claim by a NIC. Each
 * has words of its own, since a NIC's atomics are not atomic against a CPU's. A member first changes the word for its
 * way and then reads the others. So of two members that conflict, at least one sees the other.
 *
 * @param admitsNics whether any member may claim this lock through its NIC
 */
record LockWords(ControlBlock words, int members, boolean admitsNics) {
    static final int NO_ONE = -1;

    private static final MemoryLayout HEAD = MemoryLayout.structLayout(
            JAVA_LONG.withName("tickets"), JAVA_LONG.withName("fastHolder"), JAVA_LONG.withName("nicHolder"));

    /** The queue's next ticket, and how many shared and exclusive requests it holds. */
    static final long TICKETS = HEAD.byteOffset(groupElement("tickets"));

    /** The member that has a fast claim, plus one. */
    static final long FAST_HOLDER = HEAD.byteOffset(groupElement("fastHolder"));

    /** The member that has an exclusive claim by its NIC, plus one. */
    static final long NIC_HOLDER = HEAD.byteOffset(groupElement("nicHolder"));

    /** One bit for each member, which is set while it has a shared claim by its NIC. */
    static final long NIC_SHARERS = HEAD.byteSize();

    // The fields of TICKETS.
    static final long ONE_SHARED = 1;
    static final long ONE_EXCLUSIVE = 1L << Contexts.RANK_BITS;
    static final long ONE_TICKET = 1L << (2 * Contexts.RANK_BITS);
    static final long COUNTS = ONE_TICKET - 1;

    static long sharerWordOf(int member) {
        return NIC_SHARERS + (long) (member / Long.SIZE) * Long.BYTES;
    }

    /** Whether a value of {@link #TICKETS} counts a request that conflicts with one of this mode. */
    static boolean conflicts(long tickets, boolean exclusive) {
        return (tickets & COUNTS) >= (exclusive ? ONE_SHARED : ONE_EXCLUSIVE);
    }

    boolean hasQueuedRival(boolean exclusive) {
        return conflicts(words.get(TICKETS), exclusive);
    }

    int fastHolder() {
        return (int) words.get(FAST_HOLDER) - 1;
    }

    /** A member whose NIC has a claim that conflicts with this mode, or {@link #NO_ONE}. */
    int nicRival(boolean exclusive) {
        int holder = admitsNics ? (int) words.get(NIC_HOLDER) - 1 : NO_ONE;
        for (int first = 0; admitsNics && exclusive && holder == NO_ONE && first < members; first += Long.SIZE) {
            long sharers = words.get(sharerWordOf(first));
            holder = sharers == 0 ? NO_ONE : first + Long.numberOfTrailingZeros(sharers);
        }
        return holder;
    }
}
