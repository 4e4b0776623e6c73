package dev.oriel.window.lock;

import static dev.oriel.window.lock.LockWords.COUNTS;
import static dev.oriel.window.lock.LockWords.NO_ONE;
import static dev.oriel.window.lock.LockWords.ONE_EXCLUSIVE;
import static dev.oriel.window.lock.LockWords.ONE_SHARED;
import static dev.oriel.window.lock.LockWords.ONE_TICKET;
import static dev.oriel.window.lock.LockWords.TICKETS;

import dev.oriel.group.Context;
import dev.oriel.window.memory.ControlBlock;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.window.memory.Parts;

/**
 * The first-come, first-served queue for one target's lock, after Lamport's bakery. It lies in the control block.
 *
 * <p>Each member has a request word. It draws a ticket from a word that also counts the shared and exclusive requests
 * in the queue. If none of them conflicts, the lock is granted at once. Otherwise the member scans all requests until
 * none that conflicts is ahead of it. No step waits for another member's next step, so a death leaves at worst a count
 * that is too high, which only makes later members scan.
 */
final class LockQueue {
    // A request word holds a ticket, the bit EXCLUSIVE and one of these states. It is 0 while there is no request.
    private static final long DRAWING = 1;
    private static final long WAITING = 2;
    private static final long HOLDING = 3;
    private static final long STATE = 3;
    private static final long EXCLUSIVE = 4;

    final LockWords words;

    private final ControlBlock control;
    private final Parts parts;
    private final Context context;
    private final int target;

    // What the last scan found. A waiter watches only its blocker, until that unlocks or a member dies.
    private long blockedRequest;
    private int deathsThen;

    /** The member that was in the way at the last {@link #poll}. */
    int blocker;

    LockQueue(ControlBlock control, Parts parts, int target, boolean admitsNics) {
        this.control = control;
        this.parts = parts;
        this.target = target;
        context = parts.context;
        words = new LockWords(control.lockWords(context.size()), context.size(), admitsNics);
    }

    /** Adds a member's request, and tells whether it was granted at once. If not, call {@link #wakeWaiters}. */
    boolean enqueue(int member, boolean exclusive) {
        long mode = exclusive ? EXCLUSIVE : 0;
        setRequest(member, mode | DRAWING);
        long before = words.words().getAndAdd(TICKETS, ONE_TICKET + (exclusive ? ONE_EXCLUSIVE : ONE_SHARED));
        boolean free = !LockWords.conflicts(before, exclusive)
                && words.fastHolder() == NO_ONE
                && words.nicRival(exclusive) == NO_ONE;
        setRequest(member, (before & ~COUNTS) | mode | (free ? HOLDING : WAITING));
        return free;
    }

    /** Grants a member's request if it is its turn. */
    Outcome poll(int member) {
        long mine = requestOf(member);
        int fastHolder = words.fastHolder();
        int claimant = fastHolder != NO_ONE ? fastHolder : words.nicRival((mine & EXCLUSIVE) != 0);
        if (claimant != NO_ONE) {
            blocker = claimant;
            blockedRequest = 0;
            Outcome waiting = claimant == fastHolder ? Outcome.WAITING : Outcome.WAITING_FOR_NIC;
            return context.isDead(claimant) ? Outcome.HOLDER_DEAD : waiting;
        }
        Outcome outcome = compareWithOthers(member, mine);
        if (outcome == Outcome.GRANTED) {
            setRequest(member, mine | HOLDING);
        }
        return outcome;
    }

    /** Removes a member's request, with a full fence, and tells whether the caller must {@link #wakeWaiters}. */
    boolean dequeue(int member) {
        long mine = requestOf(member);
        if (mine == 0) {
            return false;
        }
        long share = (mine & EXCLUSIVE) != 0 ? ONE_EXCLUSIVE : ONE_SHARED;
        setRequest(member, 0);
        long before = words.words().getAndAdd(TICKETS, -share);
        return LockWords.conflicts(before, false) && (before & COUNTS) != share;
    }

    boolean hasRequest(int member) {
        return requestOf(member) != 0;
    }

    /** Wakes the waiting members on this host, and the target if it waits on behalf of others. */
    void wakeWaiters() {
        boolean waitersElsewhere = false;
        for (int member = 0; member < context.size(); member++) {
            if ((requestOf(member) & STATE) == WAITING && context.sharesMemoryWith(member)) {
                parts.wake(member);
            } else if ((requestOf(member) & STATE) == WAITING) {
                waitersElsewhere = true;
            }
        }
        if (waitersElsewhere && target == context.self()) {
            // TargetLock looks at their requests in the next poll.
            context.engine().rouseAgents();
        } else if (waitersElsewhere) {
            parts.wake(target);
        }
    }

    private Outcome compareWithOthers(int member, long mine) {
        if (mine == blockedRequest && deathsThen == context.deaths() && isAhead(requestOf(blocker), mine)) {
            return Outcome.WAITING;
        }
        Outcome outcome = Outcome.GRANTED;
        for (int other = 0; other < context.size() && outcome != Outcome.HOLDER_DEAD; other++) {
            long theirs = requestOf(other);
            // The request of a member that died while it waited is passed over.
            if (other != member && isAhead(theirs, mine) && (!context.isDead(other) || (theirs & STATE) == HOLDING)) {
                outcome = context.isDead(other) ? Outcome.HOLDER_DEAD : Outcome.WAITING;
                blocker = other;
            }
        }
        blockedRequest = outcome == Outcome.WAITING ? mine : 0;
        deathsThen = context.deaths();
        return outcome;
    }

    /** Whether another request conflicts with a waiting one, and comes first. */
    private static boolean isAhead(long theirs, long mine) {
        return theirs != 0
                && ((mine | theirs) & EXCLUSIVE) != 0
                && ((theirs & STATE) != WAITING || (theirs & ~COUNTS) - (mine & ~COUNTS) < 0);
    }

    private long requestOf(int member) {
        return control.get(Slot.LOCK_REQUEST.of(member));
    }

    private void setRequest(int member, long request) {
        control.set(Slot.LOCK_REQUEST.of(member), request);
    }
}
