package dev.oriel.window.lock;

import static java.util.Objects.requireNonNull;

import dev.oriel.Route;
import dev.oriel.group.Context;
import dev.oriel.progress.Scheduler;
import dev.oriel.progress.Wait;
import dev.oriel.window.lock.LockProtocol.Demand;
import dev.oriel.window.memory.Descriptor;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Outstanding;
import dev.oriel.window.path.Target;
import dev.oriel.window.path.Targets;
import org.jspecify.annotations.Nullable;

/** This rank's hold on one target's lock, which its threads share or take in turn. */
final class OriginLock {
    private static final long FIRST_PATIENCE_NANOS = 20_000_000;
    private static final long DEMAND_INTERVAL_NANOS = 1_000_000;

    /** What this rank has asked of the target. A lock with {@code NO_CHECK} asks nothing. */
    private enum State {
        FREE,
        REQUESTED,
        GRANTED
    }

    final Target target;
    final LockProtocol protocol;

    /** Null unless the target is on another host. */
    final @Nullable RecordLock byRecords;

    /** Null unless every operation on the target is a load or a store. */
    final @Nullable FastLock fast;

    private final Context context;
    private final Targets targets;
    private State state = State.FREE;
    private int holders;
    private boolean exclusive;

    // This rank's threads queue for the lock by these tickets.
    private int nextTurn;
    private int turn;

    // How long a thread that could share the lock first waits for other ranks, and until when it skips that wait.
    private long patienceNanos;
    private long sharesUntilNanos;

    OriginLock(Parts parts, Targets targets, int member, String call) {
        this.targets = targets;
        context = parts.context;
        target = targets.get(member, call);
        Descriptor descriptor = parts.descriptorOf(member);
        boolean admitsNics = descriptor.lockAddress() != 0;
        if (context.sharesMemoryWith(member)) {
            LockQueue queue = new LockQueue(parts.map(member, call).control(), parts, member, admitsNics);
            protocol = new MappedLock(context, queue, member);
            byRecords = null;
            fast = parts.flavor == Flavor.ALLOCATED && target.outstanding == null
                    ? new FastLock(context, target, queue)
                    : null;
        } else {
            Outstanding outstanding = requireNonNull(target.outstanding);
            boolean byNic = admitsNics
                    && outstanding.channel.route() == Route.RDMA
                    && context.engine().registry().hasAtomics();
            byRecords = new RecordLock(outstanding);
            protocol = byNic ? new NicLock(outstanding, descriptor, byRecords) : byRecords;
            fast = null;
        }
    }

    boolean isHeld() {
        return holders > 0;
    }

    void acquire(LockMode mode) {
        int myTurn = nextTurn++;
        try {
            awaitTurn(myTurn, mode);
            exclusive = mode.isExclusive();
            if (mode.isChecked() && state == State.GRANTED) {
                letWaitingRanksGoFirst(mode.call);
            }
            if (mode.isChecked() && state != State.GRANTED) {
                targets.requireNotClosing(mode.call);
                patienceNanos = 0;
                state = State.REQUESTED;
                if (!protocol.request(exclusive)) {
                    awaitGrant(mode.call);
                }
                state = State.GRANTED;
            }
            holders++;
        } finally {
            turn++;
            wakeOwnThreads();
        }
    }

    /** The caller flushes or polls afterwards. */
    void release() {
        if (holders > 0 && --holders == 0) {
            if (state == State.GRANTED) {
                withdraw();
            }
            wakeOwnThreads();
        }
    }

    /** Gives up the lock or the request for it, whichever of this rank's threads is using it. */
    void withdraw() {
        boolean hasAsked = state != State.FREE;
        state = State.FREE;
        // A rank that has stopped keeps its locks, since the data may be half changed.
        if (hasAsked && !context.engine().isHalted()) {
            protocol.release();
        }
    }

    private void awaitTurn(int myTurn, LockMode mode) {
        if (!mayGo(myTurn, mode)) {
            try (Wait wait = context.await("another thread's lock", target.member)) {
                do {
                    wait.pause();
                    context.requireAlive(target.member, mode.call);
                } while (!mayGo(myTurn, mode));
            }
        }
    }

    private boolean mayGo(int myTurn, LockMode mode) {
        return turn == myTurn && (holders == 0 || !(exclusive || mode.isExclusive()));
    }

    /**
     * Threads whose shared locks keep overlapping would starve another rank that wants the exclusive lock. So a new
     * thread first waits for the present holders to unlock. They may be waiting for that very thread, so the wait has a
     * limit, which doubles each time it is reached. Four times the limit then passes before the next wait, so such a
     * program loses at most a fifth of its time.
     */
    private void letWaitingRanksGoFirst(String call) {
        Scheduler clock = context.engine().scheduler();
        if (patienceNanos != 0 && clock.nanoTime() - sharesUntilNanos < 0) {
            return;
        }
        patienceNanos = Math.max(patienceNanos, FIRST_PATIENCE_NANOS);
        Demand demand = protocol.demand();
        try (Wait wait = context.await("another rank's turn with a lock", target.member)) {
            while (state == State.GRANTED && demand != Demand.NONE && !wait.hasLasted(patienceNanos)) {
                wait.pauseBriefly();
                context.requireAlive(target.member, call);
                demand = state == State.GRANTED && demand == Demand.UNKNOWN ? protocol.demand() : demand;
            }
        }
        sharesUntilNanos = clock.nanoTime() + (demand == Demand.NONE ? DEMAND_INTERVAL_NANOS : 4 * patienceNanos);
        patienceNanos *= demand == Demand.NONE ? 1 : 2;
    }

    private void awaitGrant(String call) {
        try (Wait wait = context.await("a lock", target.member)) {
            Outcome outcome;
            while ((outcome = protocol.poll()).isWaiting()) {
                if (outcome == Outcome.WAITING_FOR_NIC) {
                    wait.pauseBriefly();
                } else {
                    wait.pause();
                }
                context.requireAlive(target.member, call);
                if (state == State.FREE) {
                    throw new IllegalStateException(context.cannot(call) + "another thread is closing the window");
                }
            }
            if (outcome == Outcome.HOLDER_DEAD) {
                throw context.failed(protocol.deadHolder(), "lock rank " + target.member + ", whose holder died");
            }
        } catch (RuntimeException e) {
            withdraw();
            context.engine().poll();
            throw e;
        }
    }

    private void wakeOwnThreads() {
        if (turn != nextTurn) {
            context.engine().wakeSleepers();
        }
    }
}
