package dev.oriel.tcp;

import dev.oriel.ffm.libc.Linux;
import dev.oriel.transport.TransportContext;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * A new socket, until both ends have proved that they know the job's secret. The caller says hello with a nonce; the
 * other end answers with its own nonce and a proof; the caller sends its proof and gets a verdict. Each proof is an
 * HMAC of the hello, both nonces and the prover's role, so it is good for one socket only. A stranger sees nothing but
 * a nonce and such a proof, and none of its bytes go further than this class.
 */
final class Handshake implements Sockets.Owner {
    enum Verdict {
        ACCEPTED,
        /** The other rank is calling too, and its call wins. */
        CROSSED,
        /** The other rank has cut this one off. */
        REFUSED
    }

    /** What becomes of a handshake. Either call ends it. */
    interface Outcome {
        /** At the end that was called: a proven caller wants a link. */
        Verdict judge(int rank);

        void onVerdict(Handshake handshake, Verdict verdict);

        /** Only a socket that had connected is worth another try: it may have been crowded out by strangers. */
        void onFailure(Handshake handshake, String cause, boolean worthRetrying);
    }

    /** "Oriel", and the protocol's version. */
    private static final long MAGIC = 0x4F72_6965_6C00_0001L;

    private static final int NONCE_BYTES = 16;
    private static final int PROOF_BYTES = 32;
    static final int HELLO_BYTES = Long.BYTES + 2 * Integer.BYTES + NONCE_BYTES;
    private static final Verdict[] VERDICTS = Verdict.values();

    private enum Expecting {
        CONNECTION,
        CHALLENGE,
        VERDICT,
        HELLO,
        PROOF,
        NOTHING
    }

    final SocketChannel socket;
    final Sockets.Watch watch;

    /** Null at the end that was called. */
    final @Nullable InetSocketAddress called;

    final long startNanos = System.nanoTime();
    int peer = -1;
    boolean wasRefused;

    private final TransportContext context;
    private final Outcome outcome;
    private final ByteBuffer transcript = ByteBuffer.allocate(HELLO_BYTES + NONCE_BYTES);
    private Expecting expecting = Expecting.HELLO;
    private ByteBuffer in = ByteBuffer.allocate(HELLO_BYTES);

    private Handshake(
            TransportContext context,
            Sockets sockets,
            SocketChannel socket,
            @Nullable InetSocketAddress called,
            Outcome outcome)
            throws IOException {
        this.context = context;
        this.socket = socket;
        this.called = called;
        this.outcome = outcome;
        watch = sockets.watch(socket, called == null ? SelectionKey.OP_READ : SelectionKey.OP_CONNECT, this);
    }

    static Handshake answer(TransportContext context, Sockets sockets, SocketChannel socket, Outcome outcome)
            throws IOException {
        return new Handshake(context, sockets, socket, null, outcome);
    }

    static Handshake call(
            TransportContext context,
            Sockets sockets,
            SocketChannel socket,
            int rank,
            InetSocketAddress address,
            Outcome outcome)
            throws IOException {
        Handshake handshake = new Handshake(context, sockets, socket, address, outcome);
        handshake.peer = rank;
        handshake.expecting = Expecting.CONNECTION;
        try {
            if (handshake.socket.connect(address)) {
                handshake.sayHello();
            }
            return handshake;
        } catch (IOException | UnsupportedAddressTypeException e) {
            handshake.abandon();
            throw new IOException(e.getMessage() == null ? "this host has no such network" : e.getMessage(), e);
        }
    }

    boolean hasConnected() {
        return expecting != Expecting.CONNECTION;
    }

    boolean hasSaidHello() {
        return expecting != Expecting.HELLO;
    }

    void abandon() {
        expecting = Expecting.NOTHING;
        watch.close();
    }

    @Override
    public void onReady() {
        try {
            if (expecting == Expecting.CONNECTION) {
                if (socket.finishConnect()) {
                    sayHello();
                }
            } else if (expecting != Expecting.NOTHING) {
                if (socket.read(in) < 0) {
                    throw new IOException("closed during the handshake");
                }
                if (!in.hasRemaining()) {
                    take(in.flip());
                }
            }
        } catch (IOException e) {
            wasRefused = e instanceof ConnectException;
            fail(String.valueOf(e.getMessage()), hasConnected());
        }
    }

    private void sayHello() throws IOException {
        watch.watchFor(SelectionKey.OP_READ);
        transcript.putLong(MAGIC).putInt(context.rank()).putInt(peer).put(Linux.randomBytes(NONCE_BYTES));
        send(transcript.slice(0, HELLO_BYTES), Expecting.CHALLENGE, NONCE_BYTES + PROOF_BYTES);
    }

    private void take(ByteBuffer message) throws IOException {
        switch (expecting) {
            case HELLO -> challenge(message);
            case CHALLENGE -> {
                transcript.put(message.slice(0, NONCE_BYTES));
                if (proves(message.position(NONCE_BYTES), false)) {
                    send(ByteBuffer.wrap(proof(true)), Expecting.VERDICT, 1);
                }
            }
            case PROOF -> {
                if (proves(message, true)) {
                    Verdict verdict = outcome.judge(peer);
                    send(ByteBuffer.wrap(new byte[] {(byte) List.of(VERDICTS).indexOf(verdict)}), Expecting.NOTHING, 0);
                    outcome.onVerdict(this, verdict);
                }
            }
            default -> {
                expecting = Expecting.NOTHING;
                outcome.onVerdict(this, VERDICTS[Math.min(Byte.toUnsignedInt(message.get()), VERDICTS.length - 1)]);
            }
        }
    }

    private void challenge(ByteBuffer hello) throws IOException {
        boolean known = hello.getLong() == MAGIC;
        peer = hello.getInt();
        if (!known
                || hello.getInt() != context.rank()
                || peer < 0
                || peer >= context.size()
                || peer == context.rank()) {
            fail("not a rank of this job and version", false);
            return;
        }
        byte[] nonce = Linux.randomBytes(NONCE_BYTES);
        transcript.put(hello.rewind()).put(nonce);
        send(
                ByteBuffer.allocate(NONCE_BYTES + PROOF_BYTES)
                        .put(nonce)
                        .put(proof(false))
                        .flip(),
                Expecting.PROOF,
                PROOF_BYTES);
    }

    private boolean proves(ByteBuffer message, boolean byCaller) {
        byte[] given = new byte[PROOF_BYTES];
        message.get(given);
        boolean right = MessageDigest.isEqual(given, proof(byCaller));
        if (!right) {
            fail("it does not know the job's secret", false);
        }
        return right;
    }

    private byte[] proof(boolean byCaller) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(context.secret(), "HmacSHA256"));
            mac.update((byte) (byCaller ? 1 : 0));
            return mac.doFinal(transcript.array());
        } catch (GeneralSecurityException everyJdkHasIt) {
            throw new AssertionError(everyJdkHasIt);
        }
    }

    private void send(ByteBuffer message, Expecting next, int nextBytes) throws IOException {
        expecting = next;
        in = ByteBuffer.allocate(nextBytes);
        socket.write(message);
        if (message.hasRemaining()) {
            throw new IOException("a new socket refused a few bytes");
        }
    }

    private void fail(String cause, boolean worthRetrying) {
        abandon();
        outcome.onFailure(this, cause, worthRetrying);
    }
}
