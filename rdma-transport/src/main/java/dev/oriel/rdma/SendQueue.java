package dev.oriel.rdma;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.WorkRequests;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Counts the slots of one queue pair. A request's id is its position, and a slot is free only once a signalled
 * completion at or after it has been polled.
 */
final class SendQueue {
    static final int DEPTH = 128;

    private static final int SIGNAL_INTERVAL = DEPTH / 4;

    /** The send of a claimed fragment, and the read that may have to come before it. */
    private static final int SLOTS_FOR_CLAIM = 2;

    /** Kept for a claimed fragment and for a credit, which must not wait for writes and reads. */
    private static final int RESERVED_SLOTS = SLOTS_FOR_CLAIM + 1;

    final QueuePair pair;
    final BufferPool.Share staging;

    private final Adapter adapter;
    private final WorkRequests requests;
    private final CompletionBudget budget;
    private final Consumer<String> onFailure;

    /** A ring that is allocated in advance, so that nothing can fail between posting a request and noting it. */
    private final OutstandingRequest[] outstanding = new OutstandingRequest[DEPTH];

    private long recorded;
    private long released;
    private long posted;
    private long signalled;
    private long completed;
    private long busyUntil;
    private int nextFlags;

    SendQueue(Adapter adapter, QueuePair pair, Consumer<String> onFailure) {
        this.adapter = adapter;
        this.pair = pair;
        this.onFailure = onFailure;
        requests = adapter.requests;
        budget = adapter.budget;
        staging = adapter.buffers.new Share();
        Arrays.setAll(outstanding, _ -> new OutstandingRequest());
    }

    long posted() {
        return posted;
    }

    long completed() {
        return completed;
    }

    long busyUntil() {
        return busyUntil;
    }

    /** Notes that the last request uses a caller's memory until it completes. */
    void markBusy() {
        busyUntil = posted;
    }

    /** How many requests a transfer may post. */
    int room() {
        return Math.min(DEPTH - RESERVED_SLOTS - (int) (posted - completed), budget.left());
    }

    boolean hasRoomForCredit() {
        return posted - completed < DEPTH - SLOTS_FOR_CLAIM && budget.left() > 0;
    }

    /** Makes the next request, and so all behind it, wait until earlier reads and atomics have been answered. */
    void fenceNext() {
        nextFlags = WorkRequests.FENCE;
    }

    /** Finishes a request, unsignalled, and starts the next one of its chain. */
    void chain() {
        budget.take(1);
        requests.chain(++posted, nextFlags);
        nextFlags = 0;
    }

    /** Posts an inline request whose completion no one awaits. */
    void postInlineQuietly() {
        if (posted - signalled >= SIGNAL_INTERVAL - 1 || budget.isLow()) {
            post(WorkRequests.INLINE);
        } else {
            ringDoorbell(WorkRequests.INLINE);
        }
    }

    /** Posts the chain, with its last request signalled. */
    void post(int flags) {
        ringDoorbell(flags | WorkRequests.SIGNALLED);
        signalled = posted;
    }

    /** As {@link #post}, for an operation that keeps memory busy. The caller says which. */
    OutstandingRequest postAndHold() {
        post(0);
        OutstandingRequest request = outstandingAt(recorded++);
        request.position = posted;
        return request;
    }

    void complete(long position) {
        budget.giveBack((int) (position - completed));
        completed = position;
        while (released < recorded && outstandingAt(released).position <= position) {
            OutstandingRequest request = outstandingAt(released++);
            request.deliver(adapter.buffers.memory);
            request.release(staging);
        }
    }

    /** Ends all traffic, in both directions. */
    void stop() {
        try {
            pair.fail();
        } catch (Errno deviceGone) {
            // A device that refuses this has stopped by itself.
        }
    }

    /** Destroys the queue pair, and only then releases the memory of the requests that never completed. */
    void destroy() {
        pair.destroy();
        budget.giveBack((int) (posted - completed));
        while (released < recorded) {
            outstandingAt(released++).release(staging);
        }
    }

    private OutstandingRequest outstandingAt(long count) {
        return outstanding[(int) count & (DEPTH - 1)];
    }

    private void ringDoorbell(int flags) {
        budget.take(1);
        requests.end(++posted, flags | nextFlags);
        nextFlags = 0;
        try {
            pair.post(requests);
        } catch (Errno e) {
            onFailure.accept(e.getMessage());
        }
    }
}
