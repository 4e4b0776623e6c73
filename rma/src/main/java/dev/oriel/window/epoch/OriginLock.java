package dev.oriel.window.epoch;

import dev.oriel.group.Context;
import dev.oriel.progress.Scheduler;
import dev.oriel.progress.Wait;
import dev.oriel.window.memory.LockQueue;
import dev.oriel.window.path.PathLock;
import dev.oriel.window.path.PathLock.Demand;
import dev.oriel.window.path.Target;

/** This rank's lock on one target, and the line of its own threads behind that. */
final class OriginLock {
    private static final long FIRST_PATIENCE_NANOS = 20_000_000;
    private static final long DEMAND_INTERVAL_NANOS = 1_000_000;

    final Target target;

    private final EpochState state;
    private final Context context;
    private final PathLock lock;
    private int holders;
    private boolean exclusive;
    private boolean requested;
    private boolean granted;
    private int nextTurn;
    private int turn;

    // How long a thread that could share the lock waits for other ranks, and until when none needs to.
    private long patienceNanos;
    private long sharesUntilNanos;

    OriginLock(EpochState state, Target target) {
        this.state = state;
        context = state.parts.context;
        this.target = target;
        lock = target.path.lock();
    }

    boolean isHeld() {
        return holders > 0;
    }

    /** Whether it is free, after being exclusive. */
    boolean wasExclusive() {
        return exclusive && !isHeld();
    }

    void acquire(boolean wantsExclusive, boolean unchecked, String call) {
        int myTurn = nextTurn++;
        try {
            if (!mayGo(myTurn, wantsExclusive)) {
                try (Wait wait = context.await("another thread's lock", target.member)) {
                    do {
                        wait.pause();
                        context.requireAlive(target.member, call);
                    } while (!mayGo(myTurn, wantsExclusive));
                }
            }
            exclusive = wantsExclusive;
            if (!unchecked && granted) {
                giveWay(call);
            }
            if (!unchecked && !granted) {
                state.requireNotClosing(call);
                patienceNanos = 0;
                requested = true;
                granted = lock.request(exclusive);
                if (!granted) {
                    awaitGrant(call);
                }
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
            if (granted) {
                withdraw();
            }
            wakeOwnThreads();
        }
    }

    /** Leaves the target's queue, whether holding or waiting. */
    void withdraw() {
        if (requested) {
            requested = false;
            granted = false;
            // A rank that has stopped keeps its locks, since the data may be half changed.
            if (!context.engine().isStopped()) {
                lock.release();
            }
        }
    }

    private boolean mayGo(int myTurn, boolean wantsExclusive) {
        return turn == myTurn && (holders == 0 || !(exclusive || wantsExclusive));
    }

    /**
     * Threads whose shared locks overlap would keep another rank's exclusive one waiting for good, so a newcomer lets
     * the others finish. But they may be waiting for it, or be itself. So its patience is limited, and doubles each time;
     * such a program loses a fifth of its time, and any other soon has patience enough.
     */
    private void giveWay(String call) {
        Scheduler clock = context.engine().scheduler();
        if (patienceNanos != 0 && clock.nanoTime() - sharesUntilNanos < 0) {
            return;
        }
        patienceNanos = Math.max(patienceNanos, FIRST_PATIENCE_NANOS);
        Demand demand = lock.demand();
        try (Wait wait = context.await("another rank's turn with a lock", target.member)) {
            while (granted && demand != Demand.NONE && !wait.hasLasted(patienceNanos)) {
                wait.pauseBriefly();
                context.requireAlive(target.member, call);
                demand = granted && demand == Demand.UNKNOWN ? lock.demand() : demand;
            }
        }
        sharesUntilNanos = clock.nanoTime() + (demand == Demand.NONE ? DEMAND_INTERVAL_NANOS : 4 * patienceNanos);
        patienceNanos *= demand == Demand.NONE ? 1 : 2;
    }

    private void awaitGrant(String call) {
        try (Wait wait = context.await("a lock", target.member)) {
            int outcome;
            while (LockQueue.isBlocked(outcome = lock.tryTake())) {
                if (outcome == LockQueue.BLOCKED_BY_CARD) {
                    wait.pauseBriefly();
                } else {
                    wait.pause();
                }
                context.requireAlive(target.member, call);
                if (!requested) {
                    throw new IllegalStateException(context.cannot(call) + "another thread is closing the window");
                }
            }
            if (outcome != LockQueue.GRANTED) {
                throw context.failed(outcome, "lock rank " + target.member + ", whose holder died");
            }
            granted = true;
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
