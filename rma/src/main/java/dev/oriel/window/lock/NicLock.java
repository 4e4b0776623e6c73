package dev.oriel.window.lock;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.oriel.Route;
import dev.oriel.group.Context;
import dev.oriel.progress.Task;
import dev.oriel.transport.DirectLink;
import dev.oriel.window.lock.LockProtocol.Demand;
import dev.oriel.window.memory.ControlBlock;
import dev.oriel.window.memory.Descriptor;
import dev.oriel.window.path.Outstanding;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;

/**
 * The lock of a target that is reached by RDMA. While nothing conflicts it needs no CPU there: one atomic claims it in
 * the {@link LockWords}, and a read of those words looks for rivals. If there is one, the claim is taken back and the
 * request joins the queue, so a claim never passes a member that waits.
 */
final class NicLock implements LockProtocol {
    private enum State {
        IDLE,
        /** The claim waits for room on the link. */
        CLAIMING,
        /** The claim is posted, and the words are being read. */
        READING,
        HELD,
        /** There was a rival, and the {@link RecordLock} has taken over. */
        QUEUED
    }

    private final Context context;
    private final Outstanding outstanding;
    private final Descriptor target;
    private final RecordLock queued;
    private final BooleanSupplier unclaim = this::tryUnclaim;

    // The old value that the atomic fetched, the lock words as read after it, and the word that demand() reads.
    private final MemorySegment before = MemorySegment.ofArray(new long[1]);
    private final LockWords copy;
    private final MemorySegment tickets = MemorySegment.ofArray(new long[1]);

    private State state = State.IDLE;
    private boolean wantsExclusive;

    // The last claim. It stays in place after its request has ended, until the link has room to take it back.
    private boolean claimed;
    private boolean claimedExclusive;

    private long bytesAsked;
    private long readEndsAt;
    private long demandKnownAt = -1;

    NicLock(Outstanding outstanding, Descriptor target, RecordLock queued) {
        this.outstanding = outstanding;
        this.target = target;
        this.queued = queued;
        context = outstanding.context;
        long bytes = LockWords.sharerWordOf(context.size() - 1) + Long.BYTES;
        copy = new LockWords(new ControlBlock(Arena.ofAuto().allocate(bytes, Long.BYTES)), context.size(), true);
    }

    @Override
    public boolean request(boolean exclusive) {
        wantsExclusive = exclusive;
        state = State.CLAIMING;
        return false;
    }

    @Override
    public Outcome poll() {
        if (state == State.CLAIMING && outstanding.channel.route() != Route.RDMA) {
            joinQueue();
        }
        DirectLink link = outstanding.link();
        if (state == State.CLAIMING && link != null && tryUnclaim() && tryPostAtomic(link, wantsExclusive, true)) {
            state = State.READING;
            claimed = true;
            claimedExclusive = wantsExclusive;
            bytesAsked = 0;
        }
        if (state == State.READING && advanceRead(requireNonNull(link))) {
            if (!hasRival()) {
                state = State.HELD;
                return Outcome.GRANTED;
            }
            // A compare-and-swap that failed has claimed nothing.
            claimed = !claimedExclusive || before.get(JAVA_LONG, 0) == 0;
            joinQueue();
            unclaimSoon();
        }
        return state == State.QUEUED ? queued.poll() : Outcome.WAITING;
    }

    @Override
    public int deadHolder() {
        return queued.deadHolder();
    }

    @Override
    public Demand demand() {
        DirectLink link = outstanding.link();
        if (link == null) {
            return queued.demand();
        }
        if (demandKnownAt < 0 && read(link, tickets, LockWords.TICKETS, Long.BYTES) > 0) {
            demandKnownAt = link.posted();
            outstanding.noteRdmaAnswer();
        }
        if (demandKnownAt < 0 || link.completed() < demandKnownAt) {
            return Demand.UNKNOWN;
        }
        demandKnownAt = -1;
        return LockWords.conflicts(tickets.get(JAVA_LONG, 0), false) ? Demand.SOME : Demand.NONE;
    }

    /** The link orders the unlocking atomic after RDMA writes and reads. It could pass a record or another atomic. */
    @Override
    public boolean needsFlushBeforeRelease() {
        return state == State.HELD
                ? mayPassAtomics() || outstanding.unconfirmedRecords() > 0
                : queued.needsFlushBeforeRelease();
    }

    @Override
    public void release() {
        boolean wasQueued = state == State.QUEUED;
        state = State.IDLE;
        if (wasQueued) {
            queued.release();
            // The flush must wait for this record, or the next claim would take this rank's own request for a rival.
            outstanding.noteRecord();
        } else {
            unclaimSoon();
        }
    }

    private boolean advanceRead(DirectLink link) {
        MemorySegment words = copy.words().memory();
        long bytes = claimedExclusive ? words.byteSize() : LockWords.NIC_SHARERS;
        if (bytesAsked < bytes) {
            bytesAsked += read(link, words, bytesAsked, bytes - bytesAsked);
            readEndsAt = link.posted();
        }
        return bytesAsked == bytes && link.completed() >= readEndsAt;
    }

    private boolean hasRival() {
        if (claimedExclusive) {
            // The read has seen this rank's own claim. What counts is who was there before it.
            copy.words().set(LockWords.NIC_HOLDER, before.get(JAVA_LONG, 0));
        }
        return copy.nicRival(claimedExclusive) != LockWords.NO_ONE
                || copy.fastHolder() != LockWords.NO_ONE
                || copy.hasQueuedRival(claimedExclusive);
    }

    private void joinQueue() {
        state = State.QUEUED;
        queued.request(wantsExclusive);
    }

    private void unclaimSoon() {
        if (!tryUnclaim()) {
            outstanding.postBeforeFlush(unclaim);
            context.engine().addTask(() -> tryUnclaim() ? Task.DONE : Task.IDLE);
        }
    }

    /** Takes back a claim that is no longer wanted. Returns false while the link has no room for that. */
    private boolean tryUnclaim() {
        if (!claimed || state == State.READING || state == State.HELD || context.isDead(outstanding.target)) {
            return true;
        }
        claimed = !tryPostAtomic(requireNonNull(outstanding.link()), claimedExclusive, false);
        if (!claimed && mayPassAtomics()) {
            outstanding.noteRdmaOperation();
        } else if (!claimed) {
            outstanding.noteRdmaAnswer();
        }
        return !claimed;
    }

    /** Atomics on different words may reach memory in any order, so only a flush shows that the program's have. */
    private boolean mayPassAtomics() {
        return target.nicAtomics() && outstanding.canBeOvertaken();
    }

    /** Posts the atomic that makes a claim or takes it back, and tells whether the link had room. */
    private boolean tryPostAtomic(DirectLink link, boolean exclusive, boolean claims) {
        int self = context.self();
        long address = target.lockAddress() + (exclusive ? LockWords.NIC_HOLDER : LockWords.sharerWordOf(self));
        long claim = exclusive ? self + 1L : 1L << (self % Long.SIZE);
        return exclusive
                ? link.tryCompareSwap(address, target.lockRkey(), claims ? 0 : claim, claims ? claim : 0, before)
                : link.tryFetchAdd(address, target.lockRkey(), claims ? claim : -claim, before);
    }

    /** Reads lock words to the same offset in a segment. */
    private long read(DirectLink link, MemorySegment into, long offset, long bytes) {
        long asked =
                link.tryRead(into, offset, bytes, target.lockAddress() + offset, target.lockRkey(), outstanding.faults);
        // The link has counted these bytes, but the statistics are about the program's own.
        context.engine().counters().bytesCopied -= asked;
        return asked;
    }
}
