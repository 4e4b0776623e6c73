package dev.oriel.rdma;

import dev.oriel.OutOfResourcesException;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Card;
import dev.oriel.ffm.verbs.Completions;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.Verbs;
import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.transport.Link;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A rank's open card, and all that its links share. */
final class Adapter {
    private static final int MAX_BUFFERS = 192;
    private static final int MIN_BUFFERS = 12;

    /** The completion queue has room for this many full send queues; more links than that share it. */
    private static final int MAX_BUSY_LINKS = 128;

    /** With {@link SendQueue#DEPTH} and the gather entries, this keeps an mlx5 send queue at 64 KiB. */
    static final int INLINE_BYTES = 220;

    final LocalPort port;
    final MemlockLimit memlock;
    final Card card;
    final WorkRequests requests;
    final Completions completions;
    final MemoryRegions regions;
    final BufferPool buffers;
    final ProbeRegion probe;
    final CompletionBudget budget;
    final WaitingFragment.Pool spareFragments = new WaitingFragment.Pool();
    final int completionCapacity;

    /** Inline data is copied here first: the caller's may be on the heap, or be freed during the post. */
    final MemorySegment inlineData;

    private final Arena arena;

    @SuppressWarnings("MustBeClosedChecker") // The arena lives until close.
    Adapter(Verbs verbs, LocalPort port, TransportContext context) {
        this.port = port;
        memlock = new MemlockLimit(port, verbs.lockableBytes());
        // Each buffer can have one completion outside the budget: a receive, or the send of a claim.
        completionCapacity = Math.min(
                port.device().maxCompletions(),
                Math.min(context.size(), MAX_BUSY_LINKS) * SendQueue.DEPTH + MAX_BUFFERS);
        budget = new CompletionBudget(completionCapacity - MAX_BUFFERS);
        try {
            card = verbs.open(port.device().name(), completionCapacity, MAX_BUFFERS);
        } catch (Errno e) {
            throw memlock.explain("create its queues", e);
        }
        arena = Arena.ofShared();
        regions = new MemoryRegions(card, memlock);
        try {
            requests = new WorkRequests(arena);
            completions = new Completions(arena);
            inlineData = arena.allocate(INLINE_BYTES, Long.BYTES);
            probe = new ProbeRegion(regions, arena);
            buffers = pinBuffers();
        } catch (RuntimeException | OutOfMemoryError e) {
            close();
            throw e;
        }
    }

    /** Takes a quarter of the limit at most, so that windows have room; and less where other ranks share the process. */
    private BufferPool pinBuffers() {
        int count = Math.clamp(memlock.lockableBytes() / 4 / Link.FRAGMENT_BYTES, MIN_BUFFERS, MAX_BUFFERS);
        MemorySegment memory = arena.allocate((long) count * Link.FRAGMENT_BYTES, 4096);
        while (true) {
            try {
                return new BufferPool(card, regions, memory.asSlice(0, (long) count * Link.FRAGMENT_BYTES));
            } catch (OutOfResourcesException e) {
                if (count == MIN_BUFFERS) {
                    throw e;
                }
                count = Math.max(MIN_BUFFERS, count / 2);
            }
        }
    }

    int gatherEntries() {
        return Math.min(WorkRequests.MAX_GATHER_ENTRIES, port.device().maxGatherEntries());
    }

    QueuePair createQueuePair() {
        return card.createQueuePair(
                port.port().number(), port.partitionIndex(), SendQueue.DEPTH, gatherEntries(), INLINE_BYTES);
    }

    /** Comes after the last queue pair is destroyed. */
    void close() {
        regions.close();
        card.close();
        arena.close();
    }
}
