package dev.oriel.rdma;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Completions;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Region;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Polls a NIC, and hands its completions and events to the links. */
final class RdmaTransport implements DirectTransport {
    /** The pause between polls while the transport opens and closes, when no engine does the waiting. */
    static final long PAUSE_NANOS = 10_000;

    private static final System.Logger LOG = System.getLogger("dev.oriel.rdma");
    private static final long CLOSE_NANOS = 2_000_000_000L;

    private final Adapter adapter;
    private final Nic nic;
    private final Completions completions;
    private final LinkTable links;
    private final NicHealth health;
    private final int ownRank;
    private boolean hasAtomics;
    private boolean hasTicked;
    private boolean closed;

    // The completions between these two indexes are unhandled. They remain after arm(), or if the heap ran out.
    private int nextCompletion;
    private int fetchedCompletions;

    /** An atomic that fails breaks its queue pair, so the port is then opened afresh, without atomics. */
    static RdmaTransport open(Supplier<Adapter> adapters, TransportContext context) {
        RdmaTransport transport = new RdmaTransport(adapters.get(), context);
        transport.testItself(SelfTest::requireConnection);
        if (!transport.adapter.port.device().hasAtomics()) {
            return transport;
        }
        try {
            // The trial needs an rkey for atomics.
            transport.hasAtomics = true;
            transport.testItself(test -> transport.hasAtomics = test.atomicsWork());
            return transport;
        } catch (OutOfResourcesException e) {
            throw e;
        } catch (OrielException e) {
            LOG.log(System.Logger.Level.DEBUG, "going on without atomics: {0}", e.getMessage());
            RdmaTransport withoutAtomics = new RdmaTransport(adapters.get(), context);
            withoutAtomics.testItself(SelfTest::requireConnection);
            return withoutAtomics;
        }
    }

    /** Closes the transport if the test throws. */
    private void testItself(Consumer<SelfTest> test) {
        try {
            test.accept(new SelfTest(this, ownRank));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private RdmaTransport(Adapter adapter, TransportContext context) {
        this.adapter = adapter;
        nic = adapter.nic;
        completions = adapter.completions;
        links = new LinkTable(adapter, context);
        health = new NicHealth(adapter, links, context.settings());
        ownRank = context.rank();
    }

    /** Only says that this rank has a NIC: each connection has an address of its own, which goes by a note. */
    @Override
    public byte[] address() {
        return new byte[] {1};
    }

    @Override
    public RdmaLink connect(int rank) {
        return links.to(rank);
    }

    @Override
    public void onNote(int rank, byte[] note) {
        links.to(rank).onNote(note);
    }

    @Override
    public @Nullable Region register(MemorySegment memory, boolean forAtomics) {
        return adapter.regions.register(memory, forAtomics && hasAtomics ? Nic.Access.ALL : Nic.Access.READ_WRITE);
    }

    @Override
    public @Nullable Region hold(MemorySegment memory, long offset, long bytes) {
        MemoryRegions.Pinned region = adapter.regions.find(memory, offset, bytes);
        if (region != null) {
            region.operations++;
        }
        return region;
    }

    @Override
    public boolean hasAtomics() {
        return hasAtomics;
    }

    @Override
    public long lockableBytes() {
        return adapter.memlock.lockableBytes();
    }

    NicFacts facts() {
        LocalPort local = adapter.port;
        return new NicFacts(
                local.toString(),
                adapter.files.model(local.device().name()),
                adapter.files.firmware(local.device().name()),
                local.gigabitsPerSecond(),
                local.port().isEthernet()
                        ? local.gid().toString()
                        : "LID " + local.port().lid(),
                local.mtuBytes(),
                hasAtomics,
                adapter.regions.hasRelaxedOrdering(),
                lockableBytes());
    }

    @Override
    public int poll(Receiver receiver) {
        return hasTicked ? pollAfterTick(receiver) : pollQuickly(receiver);
    }

    private int pollAfterTick(Receiver receiver) {
        hasTicked = false;
        int count = 0;
        health.takeEvents();
        if (links.hasDraining()) {
            // This loop ends under any traffic, since at most one full queue of completions is older than the events.
            for (int left = adapter.completionCapacity; left > 0 && handleCompletions(receiver) > 0; count++) {
                left -= Completions.CAPACITY;
            }
            links.destroyDrained();
        }
        count += pollQuickly(receiver);
        links.checkDeadlines();
        return count;
    }

    private int pollQuickly(Receiver receiver) {
        int count = handleCompletions(receiver);
        boolean mayReportLoss = count == 0 && links.haveLoss();
        if (mayReportLoss) {
            health.examine();
        }
        if (health.hasFailed()) {
            links.closeAll();
            if (health.hasNews()) {
                health.report(receiver, ownRank);
                count++;
            }
        }
        return count + links.attend(receiver, mayReportLoss);
    }

    private int handleCompletions(Receiver receiver) {
        int count = fetchCompletions();
        while (nextCompletion < fetchedCompletions) {
            // This allocates, so it comes first: if it throws, a later poll finds the completion again.
            adapter.spareFragments.stock();
            int i = nextCompletion++;
            RdmaLink link = links.of(completions.queuePair(i));
            long id = completions.id(i);
            if (link != null) {
                if (!completions.isSuccess(i)) {
                    // A flushed receive may come before the failed request or the event that says why.
                    if (!BufferPool.isReceive(id) || !completions.isFlushed(i)) {
                        link.fail(nic.describeStatus(completions.status(i)));
                    }
                } else if (BufferPool.isReceive(id)) {
                    long offset = BufferPool.offsetOf(BufferPool.bufferOf(id));
                    link.onReceived(receiver, offset, completions.receivedBytes(i), completions.immediate(i));
                } else {
                    link.onSendCompleted(id);
                }
            }
            if (BufferPool.isReceive(id)) {
                repost(BufferPool.bufferOf(id));
            }
        }
        return count;
    }

    /** Returns the number of unhandled completions. */
    private int fetchCompletions() {
        if (nextCompletion == fetchedCompletions) {
            try {
                fetchedCompletions = nic.poll(completions);
                nextCompletion = 0;
            } catch (Errno e) {
                health.fail(e.getMessage());
            }
        }
        return fetchedCompletions - nextCompletion;
    }

    private void repost(int buffer) {
        try {
            adapter.buffers.postReceive(buffer);
        } catch (Errno e) {
            health.fail(e.getMessage());
        }
    }

    @Override
    public boolean arm() {
        if (nextCompletion < fetchedCompletions || links.haveNews() || health.hasNews()) {
            return false;
        }
        try {
            nic.requestNotification();
        } catch (Errno e) {
            health.fail(e.getMessage());
        }
        return fetchCompletions() == 0 && !health.hasNews();
    }

    @Override
    public void await(long timeoutNanos) {
        nic.await(timeoutNanos);
    }

    @Override
    public void wake() {
        nic.wake();
    }

    @Override
    public void tick() {
        hasTicked = true;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        Receiver deaf = new DeafReceiver();
        long start = System.nanoTime();
        while (!links.areDrained() && System.nanoTime() - start < CLOSE_NANOS) {
            if (poll(deaf) == 0) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
        try {
            links.destroyAll();
            adapter.close();
        } catch (Errno e) {
            // The buffers stay allocated, since the NIC may still have them.
            LOG.log(System.Logger.Level.WARNING, "{0} could not be closed: {1}", adapter.port, e.getMessage());
        }
    }
}
