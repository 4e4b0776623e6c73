package dev.oriel.rdma;

import dev.oriel.transport.DirectLink;

/**
 * Keeps the order that a {@link DirectLink} promises. It alone knows what verbs lets one request overtake:
 *
 * <ul>
 *   <li>A write's completion says that the peer's NIC has the data, not that it is in memory. The answer to a later
 *       read or atomic shows that it has landed.
 *   <li>An atomic may answer while its new value is on the way to memory. The answer to a later read shows that it
 *       has landed. The answer to an atomic on another word does not.
 *   <li>Any request may pass an earlier read or atomic, unless it carries {@code IBV_SEND_FENCE}.
 *   <li>A write may pass an earlier write, unless the peer has acknowledged a send between them. With relaxed ordering,
 *       not even that holds.
 *   <li>A send or an atomic stays behind earlier writes, unless the peer's NIC has only relaxed rkeys.
 * </ul>
 */
final class Ordering {
    private static final long NOT_YET_POSTED = Long.MAX_VALUE;

    private final Adapter adapter;
    private final SendQueue queue;
    private final Endpoint peer;

    /** Whether a write or an atomic has been posted since the last read. */
    private boolean needsFlush;

    /** Whether a write has been posted since the last send or atomic. */
    private boolean hasWritten;

    /** Whether a write or an atomic has been posted since the last {@link #fence}. */
    private boolean hasChangedSinceFence;

    // Positions in the queue. No request after fencedUpTo can pass a read or an atomic up to there.
    private long lastRead;
    private long lastAtomic;
    private long fencedUpTo;

    /** After a fence: the request whose completion shows that the writes before the fence have landed. */
    private long writesWaitFor;

    Ordering(Adapter adapter, SendQueue queue, Endpoint peer) {
        this.adapter = adapter;
        this.queue = queue;
        this.peer = peer;
    }

    /** The next request waits for earlier reads and atomics, and later writes wait until earlier ones have landed. */
    void fence() {
        waitFor(Math.max(lastRead, lastAtomic));
        if (needsFlush && hasChangedSinceFence) {
            writesWaitFor = NOT_YET_POSTED;
        }
        hasChangedSinceFence = false;
    }

    /** Follows any writes and atomics with a read. Returns false if there is no room for that. */
    boolean tryFlush() {
        if (needsFlush && queue.room() > 0) {
            postFlush();
        }
        return !needsFlush;
    }

    /** Tells whether a write may be posted now. It may post a read first, which takes a slot of the queue. */
    boolean admitsWrite() {
        return (writesWaitFor != NOT_YET_POSTED || tryFlush()) && queue.completed() >= writesWaitFor;
    }

    void afterWrite() {
        needsFlush = true;
        hasWritten = true;
        hasChangedSinceFence = true;
    }

    void beforeRead() {
        waitFor(lastAtomic);
    }

    void afterRead() {
        lastRead = queue.posted();
        needsFlush = false;
        noteProofOfWrites();
    }

    /** May post a read, which takes a slot of the queue. */
    void beforeAtomic(boolean fetches) {
        if (fetches || hasWritten) {
            followWrites();
        }
        if (fetches) {
            waitFor(Math.max(lastRead, lastAtomic));
        }
    }

    void afterAtomic() {
        lastAtomic = queue.posted();
        needsFlush = true;
        hasChangedSinceFence = true;
    }

    /** May post a read, which takes a slot of the queue. */
    void beforeSend() {
        followWrites();
        waitFor(lastAtomic);
    }

    void afterSend() {
        if (!peer.hasRelaxedOrdering()) {
            noteProofOfWrites();
        }
    }

    /**
     * Where the peer has only relaxed rkeys, a send or an atomic may pass earlier writes and the stores of earlier
     * atomics. So it waits for the answer to a read that follows them, which may be a read that is already under way.
     */
    private void followWrites() {
        if (peer.hasOnlyRelaxedRkeys()) {
            if (needsFlush) {
                postFlush();
            }
            waitFor(lastRead);
        }
        hasWritten = false;
    }

    /** Makes the next request wait for the answer to a read or an atomic. */
    private void waitFor(long position) {
        if (position > fencedUpTo && position > queue.completed()) {
            queue.fenceNext();
            fencedUpTo = queue.posted();
        }
    }

    private void postFlush() {
        beforeRead();
        adapter.probe.describeDiscardedRead(adapter.requests, peer);
        queue.post(0);
        afterRead();
    }

    /** Notes that the completion of the last request will show that the writes before a fence have landed. */
    private void noteProofOfWrites() {
        if (writesWaitFor == NOT_YET_POSTED) {
            writesWaitFor = queue.posted();
        }
    }
}
