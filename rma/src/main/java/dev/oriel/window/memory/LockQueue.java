package dev.oriel.window.memory;

import static dev.oriel.window.memory.LockWords.CARD_HOLDER;
import static dev.oriel.window.memory.LockWords.COUNTS;
import static dev.oriel.window.memory.LockWords.IS_OPEN_TO_CARDS;
import static dev.oriel.window.memory.LockWords.ONE_EXCLUSIVE;
import static dev.oriel.window.memory.LockWords.ONE_SHARED;
import static dev.oriel.window.memory.LockWords.ONE_TICKET;
import static dev.oriel.window.memory.LockWords.TICKETS;
import static dev.oriel.window.memory.LockWords.UNCONTENDED_HOLDER;

import dev.oriel.group.Context;
import dev.oriel.window.memory.ControlBlock.Slot;

/**
 * The first-come, first-served lock on one target, after Lamport's bakery.
 *
 * <p>Each member has a request word, and draws a ticket from a word that also counts the shared and exclusive requests
 * outstanding. If none conflicts, the lock is held at once. Otherwise the member reads all requests until none that
 * conflicts is ahead. No step depends on another member's next one, so a death leaves at worst a count too high, which
 * costs later members that reading.
 *
 * <p>While nothing in the queue conflicts, a member may instead <i>claim</i> the lock in the {@link LockWords}.
 */
public final class LockQueue {
    public static final int GRANTED = -1;
    public static final int BLOCKED = -2;

    /** Blocked by a card's claim, whose end wakes no one. */
    public static final int BLOCKED_BY_CARD = -3;

    // A request is its ticket, its mode and one of these states, or 0.
    private static final long DRAWING = 1;
    private static final long WAITING = 2;
    private static final long HOLDING = 3;
    private static final long STATE = 3;
    private static final long EXCLUSIVE = 4;

    public final ControlBlock control;
    public final Parts parts;
    public final int target;

    private final Context context;
    private final ControlBlock words;
    private final long ownClaim;

    /** Learnt at the first lock, after which it cannot change. */
    private boolean isShutToCards;

    // What the last reading of all requests found, so that a waiter need only watch one.
    private long blockedRequest;
    private int blocker;
    private int deathsThen;

    public LockQueue(ControlBlock control, Parts parts, int target) {
        this.control = control;
        this.parts = parts;
        this.target = target;
        context = parts.context;
        words = control.lockWords(context.size());
        ownClaim = context.self() + 1L;
    }

    /** Whether an outcome of {@link #tryTake} means that the member must go on waiting. */
    public static boolean isBlocked(int outcome) {
        return outcome < GRANTED;
    }

    /** Joins the queue, and tells whether the lock is held already. If not, the waiters must be woken. */
    public boolean enqueue(int member, boolean exclusive) {
        long mode = exclusive ? EXCLUSIVE : 0;
        setRequest(member, mode | DRAWING);
        long before = words.getAndAdd(TICKETS, ONE_TICKET + (exclusive ? ONE_EXCLUSIVE : ONE_SHARED));
        boolean free = !LockWords.conflicts(before, exclusive)
                && words.get(UNCONTENDED_HOLDER) == 0
                && passCards(exclusive) == GRANTED;
        setRequest(member, (before & ~COUNTS) | mode | (free ? HOLDING : WAITING));
        return free;
    }

    /** Takes the lock if it is the member's turn. Returns a constant, or the dead member that holds it. */
    public int tryTake(int member) {
        long mine = requestOf(member);
        int holder = (int) words.get(UNCONTENDED_HOLDER) - 1;
        if (holder >= 0) {
            return context.isDead(holder) ? holder : BLOCKED;
        }
        int cards = passCards((mine & EXCLUSIVE) != 0);
        int queue = cards >= 0 ? cards : passQueue(member, mine);
        if (queue == GRANTED && cards == GRANTED) {
            setRequest(member, mine | HOLDING);
        }
        return queue == GRANTED ? cards : queue;
    }

    /** Unlocks or stops waiting, with a full fence, and tells whether the waiters must be woken. */
    public boolean leave(int member) {
        long mine = requestOf(member);
        if (mine == 0) {
            return false;
        }
        long share = (mine & EXCLUSIVE) != 0 ? ONE_EXCLUSIVE : ONE_SHARED;
        setRequest(member, 0);
        long before = words.getAndAdd(TICKETS, -share);
        return LockWords.conflicts(before, false) && (before & COUNTS) != share;
    }

    public boolean isEmpty() {
        return (words.get(TICKETS) & COUNTS) == 0;
    }

    public boolean hasExclusiveRequest() {
        return LockWords.conflicts(words.get(TICKETS), false);
    }

    public boolean hasRequest(int member) {
        return requestOf(member) != 0;
    }

    /** The lock is held only if {@link #isUncontended} afterwards. */
    public boolean tryLockUncontended() {
        return isEmpty() && words.compareAndSet(UNCONTENDED_HOLDER, 0, ownClaim);
    }

    /** Needs no lock, since a dead claimant and a living one both make it false. */
    public boolean isUncontended() {
        return isEmpty() && passCards(true) == GRANTED;
    }

    public void unlockUncontended() {
        words.compareAndSet(UNCONTENDED_HOLDER, ownClaim, 0);
    }

    public boolean isHeldUncontendedHere() {
        return words.get(UNCONTENDED_HOLDER) == ownClaim;
    }

    /** Wakes the waiting members on the target's host, and the target for those elsewhere. */
    public void wakeWaiters() {
        boolean waitersElsewhere = false;
        for (int member = 0; member < context.size(); member++) {
            if ((requestOf(member) & STATE) == WAITING && parts.canMap(member)) {
                parts.wake(member);
            } else if ((requestOf(member) & STATE) == WAITING) {
                waitersElsewhere = true;
            }
        }
        if (waitersElsewhere && target == context.self()) {
            // They get their turn in a poll.
            context.engine().rouseAgents();
        } else if (waitersElsewhere) {
            parts.wake(target);
        }
    }

    private int passCards(boolean exclusive) {
        return isShutToCards ? GRANTED : passClaims(exclusive);
    }

    private int passClaims(boolean exclusive) {
        if (words.get(IS_OPEN_TO_CARDS) == 0) {
            isShutToCards = true;
            return GRANTED;
        }
        int holder = (int) words.get(CARD_HOLDER) - 1;
        if (holder >= 0) {
            return context.isDead(holder) ? holder : BLOCKED_BY_CARD;
        }
        int outcome = GRANTED;
        for (int first = 0; exclusive && first < context.size(); first += Long.SIZE) {
            for (long bits = words.get(LockWords.sharerWordOf(first)); bits != 0; bits &= bits - 1) {
                int sharer = first + Long.numberOfTrailingZeros(bits);
                if (context.isDead(sharer)) {
                    return sharer;
                }
                outcome = BLOCKED_BY_CARD;
            }
        }
        return outcome;
    }

    private int passQueue(int member, long mine) {
        if (mine == blockedRequest && deathsThen == context.deaths() && isAhead(requestOf(blocker), mine)) {
            return BLOCKED;
        }
        int outcome = GRANTED;
        for (int other = 0; other < context.size(); other++) {
            long theirs = requestOf(other);
            if (other == member || !isAhead(theirs, mine)) {
                continue;
            }
            if (!context.isDead(other)) {
                outcome = BLOCKED;
                blocker = other;
            } else if ((theirs & STATE) == HOLDING) {
                blockedRequest = 0;
                return other;
            }
        }
        blockedRequest = outcome == BLOCKED ? mine : 0;
        deathsThen = context.deaths();
        return outcome;
    }

    /** Whether a request conflicts with a waiting one, and comes first. */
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
