package dev.oriel.tcp;

import static java.util.Objects.requireNonNull;

import dev.oriel.settings.Setting;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A rank's TCP links. */
final class TcpTransport implements Transport {
    /** With so few links, reading each is quicker than first asking which is ready. */
    private static final int MAX_LINKS_READ_BLINDLY = 2;

    private static final int POLLS_PER_SELECT = 64;

    final long minZeroCopyBytes;
    private final TransportContext context;
    private final Addresses addresses;
    private final Sockets sockets;
    private final Listener listener;

    /** Holds the links' buffers, which are used without lifetime checks, and freed when nothing can poll any more. */
    private final Arena arena = Arena.ofShared();

    private final Views views = new Views();
    private final Int2ObjectHashMap<TcpLink> byRank = new Int2ObjectHashMap<>();
    private final List<TcpLink> all = new ArrayList<>();
    private final List<TcpLink> connected = new ArrayList<>();
    private final List<TcpLink> busy = new ArrayList<>();
    private @Nullable Receiver receiver;
    private int work;
    private int pollsUntilSelect;
    private volatile boolean sleeping;
    private volatile boolean hasSlept;

    TcpTransport(TransportContext context) throws IOException {
        this.context = context;
        minZeroCopyBytes = Setting.TCP_ZERO_COPY.in(context.settings());
        addresses = Addresses.of(context);
        sockets = new Sockets();
        try {
            listener = new Listener(context, sockets, this, addresses.listeningAddress());
        } catch (IOException e) {
            sockets.close();
            throw e;
        }
    }

    @Override
    public byte[] address() {
        return addresses.encode(listener.port());
    }

    @Override
    public TcpLink connect(int rank) {
        TcpLink link = linkTo(rank);
        if (link.needsCall()) {
            link.call(new Dialer(context, sockets, link, addresses.candidates(context.addressOf(rank))));
            pollsUntilSelect = 0;
        }
        return link;
    }

    @Override
    public int poll(Receiver engine) {
        if (receiver == null) {
            receiver = engine;
        }
        advanceBusyLinks();
        if (--pollsUntilSelect < 0
                || hasSlept
                || connected.size() > MAX_LINKS_READ_BLINDLY
                || connected.size() < all.size()) {
            pollsUntilSelect = POLLS_PER_SELECT;
            if (hasSlept) {
                hasSlept = false;
            }
            sockets.poll();
        } else {
            for (int i = 0; i < connected.size(); i++) {
                connected.get(i).read();
            }
        }
        advanceBusyLinks();
        if (sleeping) {
            sockets.wakeIfChanged();
        }
        int done = work;
        work = 0;
        return done;
    }

    @Override
    public boolean arm() {
        boolean idle = true;
        for (int i = 0; i < busy.size(); i++) {
            idle &= busy.get(i).arm();
        }
        sockets.forgetChanges();
        sleeping = idle;
        return idle;
    }

    @Override
    public void await(long timeoutNanos) {
        sockets.sleep(timeoutNanos);
        sleeping = false;
        hasSlept = true;
    }

    @Override
    public void wake() {
        sockets.wake();
    }

    @Override
    public void tick() {
        if (!sleeping) {
            sockets.releaseClosed();
        }
        listener.tick();
        views.tick();
        for (int i = 0; i < all.size(); i++) {
            all.get(i).tick();
        }
    }

    @Override
    public void close() {
        try (arena) {
            all.forEach(TcpLink::close);
            sockets.close();
        } catch (IOException nothingLeftToLose) {
            // Linux frees the descriptors regardless.
        }
    }

    @Override
    public void abandon() {
        sockets.abandon();
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }

    TcpLink linkTo(int rank) {
        TcpLink link = byRank.get(rank);
        if (link == null) {
            link = new TcpLink(this, context.rank(), rank);
            byRank.put(rank, link);
            all.add(link);
        }
        return link;
    }

    Probe newProbe(int rank) {
        return new Probe(context, sockets, addresses.candidates(context.addressOf(rank)));
    }

    Inbound newInbound(int rank) {
        return new Inbound(rank, arena, views);
    }

    Outbound newOutbound() {
        return new Outbound(arena, views);
    }

    Receiver receiver() {
        return requireNonNull(receiver);
    }

    void countWork() {
        work++;
    }

    void onConnected(TcpLink link) {
        connected.add(link);
        work++;
    }

    void onClosed(TcpLink link) {
        connected.remove(link);
    }

    /** Notes that the link has work which the selector will not announce. */
    void markBusy(TcpLink link) {
        if (!link.listedAsBusy) {
            link.listedAsBusy = true;
            busy.add(link);
        }
    }

    private void advanceBusyLinks() {
        for (int i = 0; i < busy.size(); ) {
            TcpLink link = busy.get(i);
            if (link.advance()) {
                i++;
            } else {
                link.listedAsBusy = false;
                busy.set(i, busy.getLast());
                busy.removeLast();
            }
        }
    }
}
