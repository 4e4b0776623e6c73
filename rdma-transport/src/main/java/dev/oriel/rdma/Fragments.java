package dev.oriel.rdma;

import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/**
 * The fragments of one connection, in both directions. Every send carries, as immediate data, the number of fragments
 * that this end has consumed; so neither end is ever more than {@link #CREDITS} ahead of the other.
 *
 * <p>What the receiver does not take at once is copied aside: the receive buffers are all peers' and go back at once.
 */
final class Fragments {
    static final int CREDITS = 16;

    private final int rank;
    private final Adapter adapter;
    private final SendQueue queue;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>(0);
    private final ArrayDeque<Waiting> spare = new ArrayDeque<>(0);
    private long claim = Buffers.Share.NONE;
    private long lastSendPosition;

    // These counts wrap around.
    private int sent;
    private int consumedByPeer;
    private int consumed;
    private int announced;

    private static final class Waiting {
        final MemorySegment memory = Arena.ofAuto().allocate(Link.FRAGMENT_BYTES, Long.BYTES);
        int start;
        int end;
    }

    Fragments(int rank, Adapter adapter, SendQueue queue) {
        this.rank = rank;
        this.adapter = adapter;
        this.queue = queue;
    }

    long tryClaim() {
        if (claim == Buffers.Share.NONE && sent - consumedByPeer < CREDITS && queue.room() > 0) {
            claim = queue.staging.find(Link.FRAGMENT_BYTES);
            if (claim != Buffers.Share.NONE) {
                queue.staging.take(claim, Link.FRAGMENT_BYTES);
            }
        }
        return claim == Buffers.Share.NONE ? Link.FULL : claim;
    }

    void send(int bytes) {
        beginSend();
        adapter.requests.gather(adapter.buffers.memory.address() + claim, bytes, adapter.buffers.localKey);
        if (bytes <= queue.pair.inlineBytes()) {
            queue.post(WorkRequests.INLINE);
            dropClaim();
        } else {
            queue.postAndHold().keepStaged(claim);
            claim = Buffers.Share.NONE;
        }
        sent++;
        lastSendPosition = queue.posted();
    }

    void dropClaim() {
        if (claim != Buffers.Share.NONE) {
            queue.staging.release(claim);
            claim = Buffers.Share.NONE;
        }
    }

    boolean isDrained() {
        return queue.completed() >= lastSendPosition;
    }

    /** Whether a peer that keeps the rules could have sent this. */
    boolean isValid(int bytes, int immediate) {
        return bytes % Long.BYTES == 0
                && (bytes == 0 || waiting.size() < CREDITS)
                && Integer.compareUnsigned(immediate - consumedByPeer, sent - consumedByPeer) <= 0;
    }

    /** Takes a fragment, or a credit if it is empty. */
    void receive(Receiver receiver, long offset, int bytes, int immediate) {
        consumedByPeer = immediate;
        if (bytes == 0) {
            return;
        }
        int taken = waiting.isEmpty() ? receiver.onFragment(rank, adapter.buffers.memory, offset, bytes) : 0;
        if (taken == bytes) {
            consumed++;
            return;
        }
        Waiting rest = spare.isEmpty() ? new Waiting() : spare.removeLast();
        rest.start = 0;
        rest.end = bytes - taken;
        MemorySegment.copy(adapter.buffers.memory, offset + taken, rest.memory, 0, rest.end);
        waiting.addLast(rest);
    }

    boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    /** Offers the oldest waiting fragment again, and says whether the receiver took any of it. */
    boolean offerWaiting(Receiver receiver) {
        Waiting oldest = waiting.getFirst();
        int taken = receiver.onFragment(rank, oldest.memory, oldest.start, oldest.end - oldest.start);
        oldest.start += taken;
        if (oldest.start == oldest.end) {
            spare.addLast(waiting.removeFirst());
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
