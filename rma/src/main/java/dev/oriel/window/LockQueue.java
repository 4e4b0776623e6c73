package dev.oriel.window;

import static dev.oriel.group.Contexts.RANK_BITS;
import static dev.oriel.window.ControlBlock.LOCK_TICKETS;
import static dev.oriel.window.ControlBlock.lockRequest;

import dev.oriel.group.Context;

/**
 * The first-come, first-served lock on one target, after Lamport's bakery.
 *
 * <p>Each member has a request word, and draws a ticket from a word that also counts the shared and exclusive requests
 * outstanding. If none conflicts, the lock is held at once. Otherwise the member reads all requests until none that
 * conflicts is ahead. No step depends on another member's next one, so a death leaves at worst a count too high, which
 * costs later members that reading.
 *
 * <p>While the queue is empty, a member may instead take the lock solo, by writing its number into one word. It then
 * looks at the queue again, and whoever joins the queue then looks at that word.
 */
record LockQueue(ControlBlock control, Context context) {
    static final int GRANTED = -1;
    static final int BLOCKED = -2;

    private static final long ONE_SHARED = 1;
    private static final long ONE_EXCLUSIVE = 1L << RANK_BITS;
    private static final long ONE_TICKET = 1L << (2 * RANK_BITS);
    private static final long COUNTS = ONE_TICKET - 1;
    private static final long EXCLUSIVE_COUNT = COUNTS & -ONE_EXCLUSIVE;

    // A request is its ticket, its mode and one of these states, or 0.
    private static final long DRAWING = 1;
    private static final long WAITING = 2;
    private static final long HOLDING = 3;
    private static final long STATE = 3;
    private static final long EXCLUSIVE = 4;

    /** Joins the queue, and tells whether the lock is held already. If not, the waiters must be woken. */
    boolean enqueue(int member, boolean exclusive) {
        long mode = exclusive ? EXCLUSIVE : 0;
        control.set(lockRequest(member), mode | DRAWING);
        long before = control.getAndAdd(LOCK_TICKETS, ONE_TICKET + (exclusive ? ONE_EXCLUSIVE : ONE_SHARED));
        boolean free =
                (before & (exclusive ? COUNTS : EXCLUSIVE_COUNT)) == 0 && control.get(ControlBlock.SOLO_HOLDER) == 0;
        control.set(lockRequest(member), (before & ~COUNTS) | mode | (free ? HOLDING : WAITING));
        return free;
    }

    /** Takes the lock if it is the member's turn. Returns a constant, or the dead member that holds it. */
    int tryTake(int member) {
        long mine = control.get(lockRequest(member));
        int solo = (int) control.get(ControlBlock.SOLO_HOLDER) - 1;
        if (solo >= 0) {
            return context.isDead(solo) ? solo : BLOCKED;
        }
        int outcome = GRANTED;
        for (int other = 0; other < context.size(); other++) {
            long theirs = control.get(lockRequest(other));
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
            control.set(lockRequest(member), mine | HOLDING);
        }
        return outcome;
    }

    /** Unlocks or stops waiting, with a full fence, and tells whether the waiters must be woken. */
    boolean leave(int member) {
        long mine = control.get(lockRequest(member));
        if (mine == 0) {
            return false;
        }
        long share = (mine & EXCLUSIVE) != 0 ? ONE_EXCLUSIVE : ONE_SHARED;
        control.set(lockRequest(member), 0);
        long before = control.getAndAdd(LOCK_TICKETS, -share);
        return (before & EXCLUSIVE_COUNT) != 0 && (before & COUNTS) != share;
    }

    boolean isEmpty() {
        return (control.get(LOCK_TICKETS) & COUNTS) == 0;
    }

    /** The lock is held only if the queue is still empty afterwards. */
    boolean tryLockSolo() {
        return isEmpty() && control.compareAndSet(ControlBlock.SOLO_HOLDER, 0, context.self() + 1L);
    }

    void unlockSolo() {
        control.compareAndSet(ControlBlock.SOLO_HOLDER, context.self() + 1L, 0);
    }

    boolean isHeldSoloHere() {
        return control.get(ControlBlock.SOLO_HOLDER) == context.self() + 1L;
    }

    boolean hasRequest(int member) {
        return control.get(lockRequest(member)) != 0;
    }

    /** Wakes the waiting members on the target's host, and the target for those elsewhere. */
    void wakeWaiters(int target, Notices notices) {
        boolean remoteWaiters = false;
        for (int member = 0; member < context.size(); member++) {
            if ((control.get(lockRequest(member)) & STATE) == WAITING) {
                remoteWaiters |= !notices.wake(member);
            }
        }
        if (remoteWaiters && target == context.self()) {
            // They get their turn in a poll.
            context.engine().rouseAgents();
        } else if (remoteWaiters) {
            notices.wake(target);
        }
    }
}
