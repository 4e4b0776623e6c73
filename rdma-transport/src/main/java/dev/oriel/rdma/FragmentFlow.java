package dev.oriel.rdma;

import static java.util.Objects.requireNonNull;

import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The fragments of one connection, in both directions. Every send carries, as immediate data, the number of fragments
 * that this end has consumed; so neither end is ever more than {@link #CREDITS} ahead of the other.
 *
 * <p>What the receiver does not take at once is copied aside, since all peers share the receive buffers.
 */
final class FragmentFlow {
    static final int CREDITS = 16;

    private final int rank;
    private final Adapter adapter;
    private final SendQueue queue;
    private @Nullable WaitingFragment oldest;
    private @Nullable WaitingFragment newest;
    private int waiting;
    private long claim = BufferPool.Share.NONE;
    private long lastSendPosition;

    // These counts wrap around.
    private int sent;
    private int consumedByPeer;
    private int consumed;
    private int announced;

    FragmentFlow(int rank, Adapter adapter, SendQueue queue) {
        this.rank = rank;
        this.adapter = adapter;
        this.queue = queue;
    }

    long tryClaim() {
        if (claim == BufferPool.Share.NONE && sent - consumedByPeer < CREDITS && queue.room() > 0) {
            claim = queue.staging.find(Link.FRAGMENT_BYTES);
            if (claim != BufferPool.Share.NONE) {
                queue.staging.take(claim, Link.FRAGMENT_BYTES);
            }
        }
        return claim == BufferPool.Share.NONE ? Link.FULL : claim;
    }

    void send(int bytes) {
        beginSend();
        adapter.requests.gather(adapter.buffers.memory.address() + claim, bytes, adapter.buffers.lkey);
        if (bytes <= queue.pair.inlineBytes()) {
            queue.post(WorkRequests.INLINE);
            dropClaim();
        } else {
            queue.postAndHold().keepStaged(claim);
            claim = BufferPool.Share.NONE;
        }
        sent++;
        lastSendPosition = queue.posted();
    }

    void dropClaim() {
        if (claim != BufferPool.Share.NONE) {
            queue.staging.release(claim);
            claim = BufferPool.Share.NONE;
        }
    }

    boolean isDrained() {
        return queue.completed() >= lastSendPosition;
    }

    /** Whether a peer that keeps the rules could have sent this. */
    boolean isValid(int bytes, int immediate) {
        return bytes % Long.BYTES == 0
                && (bytes == 0 || waiting < CREDITS)
                && Integer.compareUnsigned(immediate - consumedByPeer, sent - consumedByPeer) <= 0;
    }

    /** Takes a fragment, or a credit if it is empty. */
    void receive(Receiver receiver, long offset, int bytes, int immediate) {
        consumedByPeer = immediate;
        if (bytes == 0) {
            return;
        }
        int taken = waiting == 0 ? receiver.onFragment(rank, adapter.buffers.memory, offset, bytes) : 0;
        if (taken == bytes) {
            consumed++;
            return;
        }
        WaitingFragment rest = adapter.spareFragments.take();
        rest.start = 0;
        rest.end = bytes - taken;
        MemorySegment.copy(adapter.buffers.memory, offset + taken, rest.memory, 0, rest.end);
        if (waiting++ == 0) {
            oldest = rest;
        } else {
            requireNonNull(newest).next = rest;
        }
        newest = rest;
    }

    boolean hasWaiting() {
        return waiting > 0;
    }

    /** Delivers the oldest waiting fragment again, and says whether the receiver took any of it. */
    boolean deliverWaiting(Receiver receiver) {
        WaitingFragment first = requireNonNull(oldest);
        int taken = receiver.onFragment(rank, first.memory, first.start, first.end - first.start);
        first.start += taken;
        if (first.start == first.end) {
            oldest = first.next;
            waiting--;
            adapter.spareFragments.giveBack(first);
            consumed++;
        }
        return taken > 0;
    }

    boolean owesCredit() {
        return consumed - announced >= CREDITS / 2;
    }

    void sendCreditIfOwed() {
        if (owesCredit() && queue.hasRoomForCredit()) {
            beginSend();
            queue.post(0);
        }
    }

    private void beginSend() {
        adapter.requests.begin();
        adapter.requests.send(consumed);
        announced = consumed;
    }
}
