package dev.oriel.tcp;

import dev.oriel.transport.TransportContext;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;

/** Accepts connections. It limits the unproven ones, so that strangers cannot use up the rank's descriptors. */
final class Listener implements Sockets.Owner, Handshake.Outcome {
    private static final int SPARE_CALLS = 64;
    private static final int CALLS_PER_POLL = 16;
    private static final int BACKLOG = 4096;

    private final TransportContext context;
    private final Sockets sockets;
    private final TcpTransport transport;
    private final ServerSocketChannel server;
    private final Sockets.Watch watch;
    private final Set<Handshake> unproven = new LinkedHashSet<>();

    Listener(TransportContext context, Sockets sockets, TcpTransport transport, InetSocketAddress address)
            throws IOException {
        this.context = context;
        this.sockets = sockets;
        this.transport = transport;
        server = ServerSocketChannel.open();
        watch = sockets.watch(server, SelectionKey.OP_ACCEPT, this);
        server.bind(address, BACKLOG);
    }

    int port() {
        return server.socket().getLocalPort();
    }

    @Override
    public void onReady() {
        try {
            SocketChannel socket;
            for (int i = 0; i < CALLS_PER_POLL && (socket = server.accept()) != null; i++) {
                if (unproven.size() >= context.size() + SPARE_CALLS) {
                    dropOne();
                }
                unproven.add(Handshake.answer(context, sockets, socket, this));
            }
        } catch (IOException outOfDescriptors) {
            if (!context.spendReserve()) {
                dropOne();
                watch.watchFor(0);
            }
        }
    }

    void tick() {
        watch.watchFor(SelectionKey.OP_ACCEPT);
    }

    @Override
    public Handshake.Verdict judge(int rank) {
        return transport.linkTo(rank).judgeCall();
    }

    @Override
    public void onVerdict(Handshake handshake, Handshake.Verdict verdict) {
        unproven.remove(handshake);
        if (verdict == Handshake.Verdict.ACCEPTED) {
            transport.linkTo(handshake.peer).adopt(handshake);
        } else {
            handshake.abandon();
        }
    }

    @Override
    public void onFailure(Handshake handshake, String cause, boolean worthRetrying) {
        unproven.remove(handshake);
    }

    /** Drops the oldest connection that is silent, or else the oldest. A real rank that is dropped tries again. */
    private void dropOne() {
        unproven.stream().min(Comparator.comparing(Handshake::hasSaidHello)).ifPresent(handshake -> {
            handshake.abandon();
            unproven.remove(handshake);
        });
    }
}
