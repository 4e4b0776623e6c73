package dev.oriel.window.path.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.oriel.Route;
import dev.oriel.group.Context;
import dev.oriel.progress.Task;
import dev.oriel.transport.DirectLink;
import dev.oriel.window.memory.Descriptor;
import dev.oriel.window.memory.LockQueue;
import dev.oriel.window.memory.LockWords;
import dev.oriel.window.path.PathLock;
import dev.oriel.window.path.records.Outstanding;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;

/**
 * A lock that needs no CPU at the target while nothing conflicts. One atomic operation claims it in the {@link
 * LockWords}, and a read behind that looks for anyone else. If there is, the claim is taken back and the target queues
 * the request, so a claim never passes a waiter.
 */
final class CardLock implements PathLock {
    private enum State {
        IDLE,
        CLAIMING,
        LOOKING,
        HELD,
        QUEUED
    }

    private final Context context;
    private final Outstanding outstanding;
    private final Descriptor target;
    private final PathLock queued;
    private final BooleanSupplier unclaim = this::tryUnclaim;
    private final MemorySegment before = MemorySegment.ofArray(new long[1]);
    private final MemorySegment tickets = MemorySegment.ofArray(new long[1]);
    private final MemorySegment words;

    private State state = State.IDLE;
    private boolean wantsExclusive;

    // The last claim, which may outlast its request.
    private boolean claimed;
    private boolean claimedExclusive;
    private long bytesAsked;
    private long completesAt;

    private long demandKnownAt = -1;

    CardLock(Outstanding outstanding, Descriptor target, PathLock queued) {
        this.outstanding = outstanding;
        this.target = target;
        this.queued = queued;
        context = outstanding.context;
        words = MemorySegment.ofArray(new long[(int) (LockWords.bytesFor(context.size()) / Long.BYTES)]);
    }

    boolean isHeldByCard() {
        return state == State.HELD;
    }

    @Override
    public boolean request(boolean exclusive) {
        wantsExclusive = exclusive;
        state = State.CLAIMING;
        return false;
    }

    @Override
    public int tryTake() {
        if (state == State.CLAIMING && outstanding.channel.route() != Route.RDMA) {
            joinQueue();
        }
        DirectLink card = outstanding.card();
        if (state == State.CLAIMING && card != null && tryUnclaim() && tryClaim(card)) {
            state = State.LOOKING;
        }
        if (state == State.LOOKING && hasLooked(requireNonNull(card))) {
            if (isAlone()) {
                state = State.HELD;
                return LockQueue.GRANTED;
            }
            // A comparison that failed has claimed nothing.
            claimed = !claimedExclusive || before.get(JAVA_LONG, 0) == 0;
            joinQueue();
            unclaimSoon();
        }
        return state == State.QUEUED ? queued.tryTake() : LockQueue.BLOCKED;
    }

    @Override
    public Demand demand() {
        DirectLink card = outstanding.card();
        if (card == null) {
            return queued.demand();
        }
        if (demandKnownAt < 0 && read(card, tickets, 0, Long.BYTES, LockWords.TICKETS) > 0) {
            demandKnownAt = card.posted();
            outstanding.noteFlushOfCard();
        }
        if (demandKnownAt < 0 || card.completed() < demandKnownAt) {
            return Demand.UNKNOWN;
        }
        demandKnownAt = -1;
        return LockWords.conflicts(tickets.get(JAVA_LONG, 0), false) ? Demand.SOME : Demand.NONE;
    }

    @Override
    public void release() {
        boolean wasQueued = state == State.QUEUED;
        state = State.IDLE;
        if (wasQueued) {
            queued.release();
            // Or this rank's next claim would find its own request, and join the queue again, and so on for good.
            outstanding.noteRecord();
        } else {
            unclaimSoon();
        }
    }

    private boolean tryClaim(DirectLink card) {
        // An atomic operation may pass an earlier one, such as the end of the last claim.
        if (card.completed() < completesAt || !change(card, wantsExclusive, true)) {
            return false;
        }
        claimed = true;
        claimedExclusive = wantsExclusive;
        bytesAsked = 0;
        return true;
    }

    private boolean hasLooked(DirectLink card) {
        long bytes = claimedExclusive ? words.byteSize() : LockWords.CARD_SHARERS;
        if (bytesAsked < bytes) {
            bytesAsked += read(card, words, bytesAsked, bytes - bytesAsked, bytesAsked);
            completesAt = card.posted();
        }
        return bytesAsked == bytes && card.completed() >= completesAt;
    }

    private boolean isAlone() {
        long cardHolder = claimedExclusive ? before.get(JAVA_LONG, 0) : word(LockWords.CARD_HOLDER);
        long sharers = 0;
        for (long at = LockWords.CARD_SHARERS; claimedExclusive && at < words.byteSize(); at += Long.BYTES) {
            sharers |= word(at);
        }
        return cardHolder == 0
                && sharers == 0
                && word(LockWords.UNCONTENDED_HOLDER) == 0
                && !LockWords.conflicts(word(LockWords.TICKETS), claimedExclusive);
    }

    private void joinQueue() {
        state = State.QUEUED;
        queued.request(wantsExclusive);
    }

    private void unclaimSoon() {
        if (!tryUnclaim()) {
            outstanding.flushCardAfter(unclaim);
            context.engine().addTask(() -> tryUnclaim() ? Task.DONE : Task.IDLE);
        }
    }

    /** Takes back a claim that is no longer wanted, and tells whether none is left. */
    private boolean tryUnclaim() {
        if (!claimed || state == State.LOOKING || state == State.HELD || context.isDead(outstanding.target)) {
            return true;
        }
        DirectLink card = requireNonNull(outstanding.card());
        if (card.completed() < completesAt || !change(card, claimedExclusive, false)) {
            return false;
        }
        claimed = false;
        // It is carried out behind all earlier writes, so its answer is their flush. But it may pass other atomics.
        if (target.cardAtomics()) {
            outstanding.noteCardOperation();
        } else {
            outstanding.noteFlushOfCard();
        }
        return true;
    }

    private boolean change(DirectLink card, boolean exclusive, boolean claims) {
        int self = context.self();
        long address = target.lockAddress() + (exclusive ? LockWords.CARD_HOLDER : LockWords.sharerWordOf(self));
        long claim = exclusive ? self + 1L : 1L << (self % Long.SIZE);
        boolean posted = exclusive
                ? card.tryCompareSwap(address, target.lockKey(), claims ? 0 : claim, claims ? claim : 0, before)
                : card.tryFetchAdd(address, target.lockKey(), claims ? claim : -claim, before);
        completesAt = posted ? card.posted() : completesAt;
        return posted;
    }

    private long read(DirectLink card, MemorySegment into, long at, long bytes, long word) {
        long asked = card.tryRead(into, at, bytes, target.lockAddress() + word, target.lockKey(), outstanding.faults);
        // That count is of the program's bytes.
        context.engine().counters().bytesCopied -= asked;
        return asked;
    }

    private long word(long offset) {
        return words.get(JAVA_LONG, offset);
    }
}
