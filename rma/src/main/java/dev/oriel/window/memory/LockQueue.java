package dev.oriel.window.memory;

import static dev.oriel.window.memory.ControlBlock.LOCK_TICKETS;
import static dev.oriel.window.memory.ControlBlock.UNCONTENDED_HOLDER;

import dev.oriel.group.Context;
import dev.oriel.group.Contexts;
import dev.oriel.window.memory.ControlBlock.Slot;

/**
 * The first-come, first-served lock on one target, after Lamport's bakery.
 *
 * <p>Each member has a request word, and draws a ticket from a word that also counts the shared and exclusive requests
 * outstanding. If none conflicts, the lock is held at once. Otherwise the member reads all requests until none that
 * conflicts is ahead. No step depends on another member's next one, so a death leaves at worst a count too high, which
 * costs later members that reading.
 *
 * <p>While the queue is empty, a member may instead take the lock <i>uncontended</i>, by writing its number into one
 * word. It then looks at the queue again, and whoever joins the queue then looks at that word.
 */
public record LockQueue(ControlBlock control, Parts parts, int target) {
    public static final int GRANTED = -1;
    public static final int BLOCKED = -2;

    private static final long ONE_SHARED = 1;
    private static final long ONE_EXCLUSIVE = 1L << Contexts.RANK_BITS;
    private static final long ONE_TICKET = 1L << (2 * Contexts.RANK_BITS);
    private static final long COUNTS = ONE_TICKET - 1;
    private static final long EXCLUSIVE_COUNT = COUNTS & -ONE_EXCLUSIVE;

    // A request is its ticket, its mode and one of these states, or 0.
    private static final long DRAWING = 1;
    private static final long WAITING = 2;
    private static final long HOLDING = 3;
    private static final long STATE = 3;
    private static final long EXCLUSIVE = 4;

    /** Joins the queue, and tells whether the lock is held already. If not, the waiters must be woken. */
    public boolean enqueue(int member, boolean exclusive) {
        long mode = exclusive ? EXCLUSIVE : 0;
        setRequest(member, mode | DRAWING);
        long before = control.getAndAdd(LOCK_TICKETS, ONE_TICKET + (exclusive ? ONE_EXCLUSIVE : ONE_SHARED));
        boolean free = (before & (exclusive ? COUNTS : EXCLUSIVE_COUNT)) == 0 && control.get(UNCONTENDED_HOLDER) == 0;
        setRequest(member, (before & ~COUNTS) | mode | (free ? HOLDING : WAITING));
        return free;
    }

    /** Takes the lock if it is the member's turn. Returns a constant, or the dead member that holds it. */
    public int tryTake(int member) {
        Context context = parts.context;
        long mine = requestOf(member);
        int holder = (int) control.get(UNCONTENDED_HOLDER) - 1;
        if (holder >= 0) {
            return context.isDead(holder) ? holder : BLOCKED;
        }
        int outcome = GRANTED;
        for (int other = 0; other < context.size(); other++) {
            long theirs = requestOf(other);
            if (other == member || theirs == 0 || ((mine | theirs) & EXCLUSIVE) == 0) {
                continue;
            }
            if (context.isDead(other)) {
                if ((theirs & STATE) == HOLDING) {
                    return other;
                }
            } else if ((theirs & STATE) != WAITING || (theirs & ~COUNTS) - (mine & ~COUNTS) < 0) {
                outcome = BLOCKED;
            }
        }
        if (outcome == GRANTED) {
            setRequest(member, mine | HOLDING);
        }
        return outcome;
    }

    /** Unlocks or stops waiting, with a full fence, and tells whether the waiters must be woken. */
    public boolean leave(int member) {
        long mine = requestOf(member);
        if (mine == 0) {
            return false;
        }
        long share = (mine & EXCLUSIVE) != 0 ? ONE_EXCLUSIVE : ONE_SHARED;
        setRequest(member, 0);
        long before = control.getAndAdd(LOCK_TICKETS, -share);
        return (before & EXCLUSIVE_COUNT) != 0 && (before & COUNTS) != share;
    }

    public boolean isEmpty() {
        return (control.get(LOCK_TICKETS) & COUNTS) == 0;
    }

    public boolean hasRequest(int member) {
        return requestOf(member) != 0;
    }

    /** The lock is held only if the queue is still empty afterwards. */
    public boolean tryLockUncontended() {
        return isEmpty() && control.compareAndSet(UNCONTENDED_HOLDER, 0, parts.context.self() + 1L);
    }

    public void unlockUncontended() {
        control.compareAndSet(UNCONTENDED_HOLDER, parts.context.self() + 1L, 0);
    }

    public boolean isHeldUncontendedHere() {
        return control.get(UNCONTENDED_HOLDER) == parts.context.self() + 1L;
    }

    /** Wakes the waiting members on the target's host, and the target for those elsewhere. */
    public void wakeWaiters() {
        boolean waitersElsewhere = false;
        for (int member = 0; member < parts.context.size(); member++) {
            if ((requestOf(member) & STATE) == WAITING && parts.canMap(member)) {
                parts.wake(member);
            } else if ((requestOf(member) & STATE) == WAITING) {
                waitersElsewhere = true;
            }
        }
        if (waitersElsewhere && target == parts.context.self()) {
            // They get their turn in a poll.
            parts.context.engine().rouseAgents();
        } else if (waitersElsewhere) {
            parts.wake(target);
        }
    }

    private long requestOf(int member) {
        return control.get(Slot.LOCK_REQUEST.of(member));
    }

    private void setRequest(int member, long request) {
        control.set(Slot.LOCK_REQUEST.of(member), request);
    }
}
