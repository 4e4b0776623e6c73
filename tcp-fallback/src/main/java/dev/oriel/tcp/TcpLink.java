package dev.oriel.tcp;

import static java.util.Objects.requireNonNull;

import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.StreamLink;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** The one socket to a rank, whichever of the two ranks connected. */
final class TcpLink implements StreamLink, Sockets.Owner {
    private static final int MAX_SKIPPED_READS = 4;

    private record Connection(SocketChannel socket, Sockets.Watch watch, Inbound in, Outbound out) {}

    final int rank;
    private final TcpTransport transport;
    private final int ownRank;
    private @Nullable Dialer dialer;
    private @Nullable Connection connection;
    private @Nullable Probe probe;
    private boolean closed;
    private boolean unwritable;
    private int skippedReads;
    private @Nullable String breakage;
    private LinkLoss evidence = LinkLoss.CLOSED;
    boolean listedAsBusy;

    TcpLink(TcpTransport transport, int ownRank, int rank) {
        this.transport = transport;
        this.ownRank = ownRank;
        this.rank = rank;
    }

    boolean needsCall() {
        return dialer == null && connection == null && !closed && breakage == null;
    }

    void call(Dialer caller) {
        dialer = caller;
        caller.callNext();
    }

    /** If both ranks call at once, the lower one's call wins. */
    Handshake.Verdict judgeCall() {
        if (closed || breakage != null) {
            return Handshake.Verdict.REFUSED;
        }
        return connection != null || (dialer != null && ownRank < rank)
                ? Handshake.Verdict.CROSSED
                : Handshake.Verdict.ACCEPTED;
    }

    void adopt(Handshake proven) {
        stopCalling();
        proven.watch.handTo(this);
        connection = new Connection(proven.socket, proven.watch, transport.newInbound(rank), transport.newOutbound());
        transport.onConnected(this);
        try {
            proven.socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
        } catch (IOException e) {
            breakWith(LinkLoss.CLOSED, "its connection has failed: " + e.getMessage());
        }
    }

    void breakWith(LinkLoss seen, String cause) {
        stopCalling();
        if (breakage == null) {
            breakage = cause;
            evidence = seen;
            transport.markBusy(this);
        }
    }

    void tick() {
        if (dialer != null) {
            dialer.tick();
        }
    }

    @Override
    public boolean isConnected() {
        return connection != null && !closed;
    }

    @Override
    public @Nullable String shortage() {
        return dialer == null ? null : dialer.shortage();
    }

    @Override
    public boolean isPeerPaused() {
        if (closed) {
            return false;
        }
        probe = probe != null ? probe : transport.newProbe(rank);
        boolean isPaused = probe.isHeld();
        if (isPaused && dialer != null) {
            dialer.restartClock();
        }
        return isPaused;
    }

    @Override
    public long tryClaim() {
        return connection == null || closed ? FULL : connection.out.tryClaim();
    }

    @Override
    public MemorySegment buffer() {
        return requireNonNull(connection).out.memory;
    }

    @Override
    public void send(int bytes) {
        add(bytes, false);
    }

    @Override
    public void sendWithMoreToCome(int bytes) {
        add(bytes, true);
    }

    private void add(int bytes, boolean mayWait) {
        Outbound out = requireNonNull(connection).out;
        out.add(bytes, 0);
        if (!mayWait || !out.hasRoom()) {
            write();
        }
        if (!out.isEmpty()) {
            transport.markBusy(this);
        }
    }

    /** The data is sent by the next poll, so that a flush behind it can share a system call. */
    @Override
    public long sendWithZeroCopy(int fragmentBytes, MemorySegment source, long offset, long bytes, BufferOwner owner) {
        transport.markBusy(this);
        return requireNonNull(connection).out.add(fragmentBytes, source, offset, bytes, owner);
    }

    /** Zero-copy data takes two more system calls, since the JDK's gathering write allocates. */
    @Override
    public long minZeroCopyBytes() {
        return transport.minZeroCopyBytes;
    }

    @Override
    public long zeroCopySendsCompleted() {
        return connection == null ? 0 : connection.out.zeroCopySendsCompleted();
    }

    @Override
    public void cancelZeroCopySends() {
        if (connection != null) {
            connection.out.cancelZeroCopySends();
        }
    }

    @Override
    public boolean isDrained() {
        return connection == null || connection.out.isEmpty();
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            stopCalling();
            if (probe != null) {
                probe.close();
            }
            if (connection != null) {
                connection.in.close();
                connection.out.discard();
                connection.watch.close();
                transport.onClosed(this);
            }
        }
    }

    @Override
    public void onReady() {
        read();
    }

    void read() {
        if (connection == null || closed || breakage != null) {
            return;
        }
        // Two ranks that exchange large data are a tenth faster if each writes all that it can before it reads.
        if (connection.out.isStreaming() && ++skippedReads <= MAX_SKIPPED_READS) {
            return;
        }
        skippedReads = 0;
        try {
            if (connection.in.readFrom(connection.socket, transport.receiver())) {
                transport.countWork();
            }
            if (connection.in.isStalled()) {
                transport.markBusy(this);
            }
        } catch (IOException e) {
            // The JDK gives a reset this class, and any other error of a read, such as a timeout, only a message.
            boolean byPeer = e instanceof EOFException || e instanceof SocketException;
            breakWith(byPeer ? LinkLoss.CLOSED : LinkLoss.UNREACHABLE, String.valueOf(e.getMessage()));
        }
    }

    /** Does the work that the selector will not announce, and returns false when none remains. */
    boolean advance() {
        if (breakage != null && !closed) {
            close();
            transport.countWork();
            transport.receiver().onLinkLost(rank, evidence, breakage);
        }
        if (connection == null || closed) {
            return false;
        }
        if (connection.in.isStalled()) {
            read();
        }
        if (!closed && !connection.out.isEmpty() && write()) {
            transport.countWork();
        }
        if (!closed && connection.out.isEmpty()) {
            connection.watch.watchFor(SelectionKey.OP_READ);
        }
        return breakage != null || (!closed && (connection.in.isStalled() || !connection.out.isEmpty()));
    }

    /** Asks for room to write, and returns false if a poll is due whatever the socket does. */
    boolean arm() {
        if (connection == null || closed || breakage != null) {
            return closed;
        }
        connection.watch.watchFor(SelectionKey.OP_READ | (connection.out.isEmpty() ? 0 : SelectionKey.OP_WRITE));
        return !connection.in.isStalled();
    }

    private boolean write() {
        Connection open = requireNonNull(connection);
        try {
            if (!unwritable) {
                return open.out.writeTo(open.socket);
            }
        } catch (IOException peerIsGone) {
            // What the peer sent earlier must still be read. The link breaks at the end of that stream.
            unwritable = true;
        }
        open.out.discard();
        return true;
    }

    private void stopCalling() {
        if (dialer != null) {
            dialer.abandon();
            dialer = null;
        }
    }
}
