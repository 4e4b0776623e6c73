package dev.oriel.window;

import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import dev.oriel.wire.RecordType;
import org.jspecify.annotations.Nullable;

/** This rank's place in one target's {@link LockQueue}, and the line of its own threads behind that. */
final class Hold {
    private final Core core;
    private final Context context;
    private final int target;

    /** Null if the target is on another host, and queues for us. */
    private final @Nullable LockQueue queue;

    private int holders;
    private boolean exclusive;
    private boolean requested;
    private boolean granted;
    private long requests;
    private int answer;
    private int nextTurn;
    private int turn;

    Hold(Core core, int target, String call) {
        this.core = core;
        this.target = target;
        context = core.context();
        Parts.Part part = core.parts().mapped(target, call);
        queue = part == null ? null : new LockQueue(part.control(), context);
    }

    boolean isHeld() {
        return holders > 0;
    }

    /** Whether an unlock travels behind the fragments sent before it. */
    boolean unlocksByFragment() {
        return queue == null;
    }

    /** The queue, if it is mapped and the last lock was exclusive. */
    @Nullable
    LockQueue queueForSolo() {
        return exclusive && !isHeld() ? queue : null;
    }

    void acquire(boolean wantsExclusive, boolean unchecked, String call) {
        int myTurn = nextTurn++;
        try {
            if (!mayGo(myTurn, wantsExclusive)) {
                try (Wait wait = context.await("another thread's lock", target)) {
                    do {
                        wait.pause();
                        context.requireAlive(target, call);
                    } while (!mayGo(myTurn, wantsExclusive));
                }
            }
            exclusive = wantsExclusive;
            if (!unchecked && !granted) {
                request(call);
            }
            holders++;
        } finally {
            turn++;
            wakeOwnThreads();
        }
    }

    /** The caller pushes the channel, if the target is on another host. */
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
        if (!requested) {
            return;
        }
        requested = false;
        granted = false;
        if (queue == null) {
            context.channelTo(target).append(RecordType.UNLOCK, context.id(), 0, 0, 0, 0);
        } else if (queue.leave(context.self())) {
            wakeWaiters(queue);
        }
    }

    void onAnswer(long request, int outcome) {
        if (request == requests) {
            answer = outcome;
        }
    }

    private boolean mayGo(int myTurn, boolean wantsExclusive) {
        return turn == myTurn && (holders == 0 || !(exclusive || wantsExclusive));
    }

    private void request(String call) {
        requested = true;
        if (queue == null) {
            answer = LockQueue.BLOCKED;
            context.send(target, RecordType.LOCK, exclusive ? 1 : 0, ++requests, 0);
        } else if (queue.enqueue(context.self(), exclusive)) {
            granted = true;
            return;
        } else {
            wakeWaiters(queue);
        }
        try (Wait wait = context.await("a lock", target)) {
            int outcome;
            while ((outcome = queue == null ? answer : queue.tryTake(context.self())) == LockQueue.BLOCKED) {
                wait.pause();
                context.requireAlive(target, call);
                if (!requested) {
                    throw new IllegalStateException(context.cannot(call) + "another thread is closing the window");
                }
            }
            if (outcome != LockQueue.GRANTED) {
                throw context.failed(outcome, "lock rank " + target + ", whose holder died");
            }
            granted = true;
        } finally {
            if (!granted) {
                withdraw();
                context.engine().poll();
            }
        }
    }

    private void wakeWaiters(LockQueue mapped) {
        mapped.wakeWaiters(target, core.notices());
        if (target == context.self()) {
            // Members elsewhere get their turn in a poll.
            context.engine().poll();
        }
    }

    private void wakeOwnThreads() {
        if (turn != nextTurn) {
            context.engine().wakeSleepers();
        }
    }
}
