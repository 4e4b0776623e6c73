package dev.oriel.rdma;

import dev.oriel.OutOfResourcesException;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Completions;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.Verbs;
import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A rank's open NIC, and all that its links share. */
final class Adapter {
    /** With {@link SendQueue#DEPTH} and the gather entries, this keeps an mlx5 send queue at 64 KiB. */
    static final int INLINE_BYTES = 220;

    final LocalPort port;
    final MemlockLimit memlock;
    final HostFiles files;
    final Nic nic;
    final Connector connector;
    final WorkRequests requests;
    final Blocks blocks = new Blocks();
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
    Adapter(Verbs verbs, HostFiles files, LocalPort port, TransportContext context) {
        this.port = port;
        this.files = files;
        memlock = new MemlockLimit(port, verbs.lockableBytes());
        QueueSizes sizes = QueueSizes.of(
                context.size(), memlock.lockableBytes(), port.device().maxCompletions());
        completionCapacity = sizes.completions();
        budget = new CompletionBudget(sizes.budget());
        try {
            nic = verbs.open(port.device().name(), completionCapacity, sizes.receiveBuffers());
        } catch (Errno e) {
            throw memlock.explain("create its queues", e);
        }
        arena = Arena.ofShared();
        regions = new MemoryRegions(nic, memlock, KeyOrdering.of(context.settings(), files));
        connector = new Connector(nic, port);
        try {
            requests = new WorkRequests(arena);
            completions = new Completions(arena);
            inlineData = arena.allocate(INLINE_BYTES, Long.BYTES);
            probe = new ProbeRegion(regions, arena);
            buffers = pinBuffers(sizes);
        } catch (RuntimeException | OutOfMemoryError e) {
            close();
            throw e;
        }
    }

    /** Pins fewer buffers if the memlock limit is partly used, as it is when ranks share a process. */
    private BufferPool pinBuffers(QueueSizes wanted) {
        MemorySegment memory = arena.allocate(BufferPool.offsetOf(wanted.buffers()), 4096);
        QueueSizes sizes = wanted;
        while (true) {
            try {
                return new BufferPool(
                        nic, regions, memory.asSlice(0, BufferPool.offsetOf(sizes.buffers())), sizes.stagingBuffers());
            } catch (OutOfResourcesException e) {
                sizes = sizes.halved().orElseThrow(() -> e);
            }
        }
    }

    int gatherEntries() {
        return Math.min(WorkRequests.MAX_GATHER_ENTRIES, port.device().maxGatherEntries());
    }

    QueuePair createQueuePair() {
        return nic.createQueuePair(
                port.port().number(), port.partitionIndex(), SendQueue.DEPTH, gatherEntries(), INLINE_BYTES);
    }

    /** Call this after the last queue pair is destroyed. */
    void close() {
        regions.close();
        nic.close();
        arena.close();
    }
}
