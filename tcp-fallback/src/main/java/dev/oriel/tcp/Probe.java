package dev.oriel.tcp;

import dev.oriel.transport.TransportContext;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.List;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a silent rank's JVM has paused, by a connection with an invalid hello. The kernel accepts it
 * without the process, and a rank that is running closes it at once. TCP's keep-alive ends it if the host falls silent.
 * So it stays open only while the host is up and the rank is paused.
 */
final class Probe implements Sockets.Owner {
    /** The kernel's tries are a second apart. */
    private static final int KEEP_ALIVE_TRIES = 2;

    private record Call(SocketChannel socket, Sockets.Watch watch) {}

    private final TransportContext context;
    private final Sockets sockets;
    private final List<InetSocketAddress> addresses;
    private int tried;
    private @Nullable Call call;
    private boolean isConnected;

    Probe(TransportContext context, Sockets sockets, List<InetSocketAddress> addresses) {
        this.context = context;
        this.sockets = sockets;
        this.addresses = addresses;
    }

    /** Whether the last connection is open. If not, this tries again: at the next address, unless this one worked. */
    boolean isHeld() {
        if (call != null && isConnected) {
            return true;
        }
        close();
        tried = isConnected ? tried - 1 : tried % addresses.size();
        isConnected = false;
        try {
            dial(addresses.get(tried++));
        } catch (IOException | UnsupportedAddressTypeException unreachable) {
            close();
        }
        return false;
    }

    private void dial(InetSocketAddress address) throws IOException {
        SocketChannel socket = open();
        call = new Call(socket, sockets.watch(socket, SelectionKey.OP_CONNECT, this));
        socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true)
                .setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 1)
                .setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, 1)
                .setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, KEEP_ALIVE_TRIES);
        if (socket.connect(address)) {
            onReady();
        }
    }

    private SocketChannel open() throws IOException {
        try {
            return SocketChannel.open();
        } catch (IOException outOfDescriptors) {
            // This rank's shortage must not get the other declared dead.
            var _ = context.spendReserve();
            return SocketChannel.open();
        }
    }

    @Override
    public void onReady() {
        try {
            if (isConnected) {
                // Nothing answers such a call, so it has ended.
                close();
            } else if (call != null && call.socket.finishConnect()) {
                isConnected = true;
                call.watch.watchFor(SelectionKey.OP_READ);
                call.socket.write(ByteBuffer.allocate(Handshake.HELLO_BYTES));
            }
        } catch (IOException refused) {
            close();
        }
    }

    void close() {
        if (call != null) {
            call.watch.close();
            call = null;
        }
    }
}
