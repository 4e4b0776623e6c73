package dev.oriel.bench;

import dev.oriel.Communicator;
import dev.oriel.Op;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** A loopback connection between two ranks. Both poll it without sleeping. */
final class BareSocket {
    private final SocketChannel channel;

    private BareSocket(SocketChannel channel) throws IOException {
        this.channel = channel;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
    }

    /** Collective. */
    static BareSocket between(Communicator pair) {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try {
            if (pair.rank() == Trial.ORIGIN) {
                int port = (int) pair.allReduce(0L, Op.MAX);
                return new BareSocket(SocketChannel.open(new InetSocketAddress(loopback, port)));
            }
            try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0))) {
                pair.allReduce((long) server.socket().getLocalPort(), Op.MAX);
                return new BareSocket(server.accept());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends all of a buffer. */
    void write(ByteBuffer buffer) {
        try {
            buffer.clear();
            while (buffer.hasRemaining()) {
                channel.write(buffer);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Fills all of a buffer. */
    void read(ByteBuffer buffer) {
        try {
            buffer.clear();
            while (buffer.hasRemaining()) {
                if (channel.read(buffer) < 0) {
                    throw new IOException("the other rank closed the socket");
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void close() {
        try {
            channel.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
