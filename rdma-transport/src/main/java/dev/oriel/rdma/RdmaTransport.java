package dev.oriel.rdma;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Card;
import dev.oriel.ffm.verbs.CardEvent;
import dev.oriel.ffm.verbs.Completions;
import dev.oriel.transport.DirectLink;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Region;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Polls a card, and hands its completions and events to the links. */
final class RdmaTransport implements DirectTransport {
    /** Between polls while the transport opens and closes, when no engine does the waiting. */
    static final long PAUSE_NANOS = 10_000;

    private static final System.Logger LOG = System.getLogger("dev.oriel.rdma");
    private static final long CLOSE_NANOS = 2_000_000_000L;

    private final Adapter adapter;
    private final Card card;
    private final Completions completions;
    private final Links links;
    private boolean hasAtomics;
    private boolean closed;

    /** The completions that {@link #arm} came across, for the next poll. */
    private int unhandled;

    /** Takes over the adapter, also if it fails. */
    static RdmaTransport open(Adapter adapter, TransportContext context) {
        RdmaTransport transport = new RdmaTransport(adapter, context);
        try {
            SelfTest test = new SelfTest(transport, context.rank());
            test.requireConnection();
            transport.hasAtomics = adapter.port.device().hasAtomics() && test.atomicsWork();
            return transport;
        } catch (RuntimeException e) {
            transport.close();
            throw e;
        }
    }

    private RdmaTransport(Adapter adapter, TransportContext context) {
        this.adapter = adapter;
        card = adapter.card;
        completions = adapter.completions;
        links = new Links(adapter, context);
    }

    /** Only says that this rank has a card: each connection has an address of its own, which goes by a note. */
    @Override
    public byte[] address() {
        return new byte[] {1};
    }

    @Override
    public DirectLink connect(int rank) {
        return links.to(rank);
    }

    @Override
    public void onNote(int rank, byte[] note) {
        links.to(rank).onNote(note);
    }

    @Override
    public Region register(MemorySegment memory) {
        return adapter.regions.register(memory);
    }

    @Override
    public @Nullable Region regionOf(MemorySegment memory, long offset, long bytes) {
        return adapter.regions.find(memory, offset, bytes);
    }

    @Override
    public boolean hasAtomics() {
        return hasAtomics;
    }

    @Override
    public int poll(Receiver receiver) {
        int count = handleCompletions(receiver);
        return count + links.attend(receiver, count == 0);
    }

    private int handleCompletions(Receiver receiver) {
        int count = unhandled > 0 ? unhandled : fetchCompletions();
        unhandled = 0;
        for (int i = 0; i < count; i++) {
            RdmaLink link = links.of(completions.queuePair(i));
            long id = completions.id(i);
            if (link != null) {
                if (!completions.isSuccess(i)) {
                    link.fail(card.describeStatus(completions.status(i)));
                } else if (Buffers.isReceive(id)) {
                    long offset = Buffers.offsetOf(Buffers.bufferOf(id));
                    link.onReceived(receiver, offset, completions.receivedBytes(i), completions.immediate(i));
                } else {
                    link.onSendCompleted(id);
                }
            }
            if (Buffers.isReceive(id)) {
                repost(Buffers.bufferOf(id));
            }
        }
        return count;
    }

    private int fetchCompletions() {
        try {
            return card.poll(completions);
        } catch (Errno e) {
            onCardFailed(e.getMessage());
            return 0;
        }
    }

    private void repost(int buffer) {
        try {
            adapter.buffers.postReceive(buffer);
        } catch (Errno e) {
            onCardFailed(e.getMessage());
        }
    }

    @Override
    public boolean arm() {
        if (unhandled > 0 || links.haveNews()) {
            return false;
        }
        try {
            card.requestNotification();
        } catch (Errno e) {
            onCardFailed(e.getMessage());
        }
        unhandled = fetchCompletions();
        return unhandled == 0;
    }

    @Override
    public void await(long timeoutNanos) {
        card.await(timeoutNanos);
    }

    @Override
    public void wake() {
        card.wake();
    }

    @Override
    public void tick(Receiver receiver) {
        for (CardEvent event = card.nextEvent(); event != null; event = card.nextEvent()) {
            handle(event);
        }
        if (links.hasDraining()) {
            // This ends under any traffic, since one full queue is all that can be older than the events.
            for (int left = adapter.completionCapacity; left > 0 && handleCompletions(receiver) > 0; ) {
                left -= Completions.CAPACITY;
            }
            links.destroyDrained();
        }
        poll(receiver);
        links.checkDeadlines();
    }

    private void handle(CardEvent event) {
        RdmaLink link = links.of(event.subject());
        switch (event.kind()) {
            case CARD_FAILED -> onCardFailed(event.description());
            case QUEUE_PAIR_FAILED -> {
                if (link != null) {
                    link.fail(event.description());
                }
            }
            case QUEUE_PAIR_DRAINED -> {
                if (link != null) {
                    links.onDrained(link);
                }
            }
            case PORT_CHANGED -> {
                // Links outlive a short outage by retrying, and fail by themselves in a long one.
                if (event.subject() == adapter.port.port().number()) {
                    LOG.log(System.Logger.Level.WARNING, "{0} reports: {1}", adapter.port, event.description());
                }
            }
            case OTHER -> {}
        }
    }

    private void onCardFailed(@Nullable String cause) {
        links.failAll("the card has failed (" + cause + ")");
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
            // The buffers stay allocated, since the card may still have them.
            LOG.log(System.Logger.Level.WARNING, "{0} could not be closed: {1}", adapter.port, e.getMessage());
        }
    }
}
