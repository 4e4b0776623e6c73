package dev.oriel.window.epoch;

import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import dev.oriel.window.memory.LockQueue;
import dev.oriel.window.path.PathLock;
import dev.oriel.window.path.Target;

/** This rank's lock on one target, and the line of its own threads behind that. */
final class OriginLock {
    final Target target;
    private final Context context;
    private final PathLock lock;
    private int holders;
    private boolean exclusive;
    private boolean requested;
    private boolean granted;
    private int nextTurn;
    private int turn;

    OriginLock(Context context, Target target) {
        this.context = context;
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
            if (!unchecked && !granted) {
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
            lock.release();
        }
    }

    private boolean mayGo(int myTurn, boolean wantsExclusive) {
        return turn == myTurn && (holders == 0 || !(exclusive || wantsExclusive));
    }

    private void awaitGrant(String call) {
        try (Wait wait = context.await("a lock", target.member)) {
            int outcome;
            while ((outcome = lock.tryTake()) == LockQueue.BLOCKED) {
                wait.pause();
                context.requireAlive(target.member, call);
                if (!requested) {
                    throw new IllegalStateException(context.cannot(call) + "another thread is closing the window");
                }
            }
            if (outcome != LockQueue.GRANTED) {
                throw context.failed(outcome, "lock rank " + target.member + ", whose holder died");
            }
            granted = true;
        } finally {
            if (!granted) {
                withdraw();
                context.engine().poll();
            }
        }
    }

    private void wakeOwnThreads() {
        if (turn != nextTurn) {
            context.engine().wakeSleepers();
        }
    }
}
