package dev.oriel.rdma;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.settings.Setting;
import dev.oriel.transport.DamagedRecordException;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sets up one connection by <i>notes</i>, which are short messages over TCP. Both ends take the same steps, so it does
 * not matter which begins.
 *
 * <ol>
 *   <li>{@code HELLO} carries a new queue pair's endpoint.
 *   <li>{@code READY} says that it is connected to the other's, and may be sent to.
 *   <li>{@code PROVEN} says that a read of the other's probe region came back right; {@code FAILED}, that it will not.
 * </ol>
 *
 * <p>An end that has said {@code PROVEN} lets the other decide whether the link opens, so the two cannot disagree. A
 * silent peer is for the engine's heartbeats to judge.
 */
final class ConnectionSetup {
    private static final byte HELLO = 0;
    private static final byte READY = 1;
    private static final byte PROVEN = 2;
    private static final byte FAILED = 3;

    /** A character takes at most three bytes, so this many fit in a note. */
    private static final int MAX_CAUSE_CHARS = 340;

    private final Adapter adapter;
    private final TransportContext context;
    private final int rank;
    private final RdmaLink link;
    private MemorySegment probed = MemorySegment.NULL;
    private @Nullable CompletableFuture<Void> attempt;
    private @Nullable SendQueue queue;
    private @Nullable Endpoint own;
    private @Nullable Endpoint peer;
    private @Nullable OneSidedOperations operations;
    private boolean isPeerReady;
    private boolean isProbing;
    private long stepStartNanos;
    private boolean isProven;
    private boolean isProvenByPeer;
    private @Nullable String failureAfterProof;

    ConnectionSetup(Adapter adapter, TransportContext context, int rank, RdmaLink link) {
        this.adapter = adapter;
        this.context = context;
        this.rank = rank;
        this.link = link;
    }

    void begin(SendQueue newQueue) {
        queue = newQueue;
        own = Endpoint.of(adapter.port, adapter.regions, adapter.probe, newQueue.pair);
        say(HELLO, own.toBytes());
    }

    void onNote(byte[] note) {
        byte[] body = Arrays.copyOfRange(note, 1, note.length);
        switch (note[0]) {
            case HELLO -> onHello(Endpoint.read(ByteBuffer.wrap(body)));
            case READY -> isPeerReady = true;
            case PROVEN -> onProvenByPeer();
            case FAILED -> link.endAsUnusable(new String(body, UTF_8));
            default -> throw new DamagedRecordException("an RDMA note of kind " + note[0]);
        }
        advance();
    }

    /** A fragment from the peer also shows this, and may arrive before the note. */
    void onProvenByPeer() {
        isProvenByPeer = true;
        concludeIfAgreed();
    }

    /** Takes the next step, if a note or a completion has made it possible. */
    void advance() {
        if (link.isConnecting() && attempt != null && attempt.isDone()) {
            onAttemptEnded(attempt);
        }
        if (!link.isConnecting() || !isPeerReady || isProven || operations == null || peer == null) {
            return;
        }
        if (!isProbing) {
            stepStartNanos = System.nanoTime();
            isProbing = operations.probe(probed);
        } else if (requireNonNull(queue).completed() == queue.posted()) {
            if (probed.mismatch(ProbeRegion.contentsOf(peer.probeSeed())) >= 0) {
                fail("a read returned what the peer had not written");
                return;
            }
            probed = MemorySegment.NULL;
            isProven = true;
            say(PROVEN, new byte[0]);
            concludeIfAgreed();
        }
    }

    /** Whether another thread is using the queue pair. */
    boolean isAttempting() {
        return attempt != null && !attempt.isDone();
    }

    void checkDeadline() {
        if (isProbing && !isProven && isOverdue()) {
            onFailure("a read got no answer within connect-timeout");
        }
    }

    private boolean isOverdue() {
        return System.nanoTime() - stepStartNanos
                > Setting.CONNECT_TIMEOUT.in(context.settings()).toNanos();
    }

    /** Handles a failure of the queue pair. If only the second read of the probe failed, the MTU is to blame. */
    void onFailure(String cause) {
        if (isProbing && !isProven && requireNonNull(queue).completed() == 1) {
            int mtuBytes = 128
                    << Math.min(requireNonNull(own).mtu(), requireNonNull(peer).mtu());
            fail("small packets pass, but those of %d bytes do not (%s); raise the switches' MTU, or lower rdma-mtu"
                    .formatted(mtuBytes, cause));
        } else {
            fail(cause);
        }
    }

    private void fail(String cause) {
        if (isProven) {
            failureAfterProof = Objects.requireNonNullElse(failureAfterProof, cause);
            return;
        }
        String text = describe(cause);
        if (rank != context.rank()) {
            say(
                    FAILED,
                    text.substring(0, Math.min(text.length(), MAX_CAUSE_CHARS)).getBytes(UTF_8));
        }
        link.endAsUnusable(text);
    }

    /** Describes a failure, and names both ends of the link. */
    String describe(String cause) {
        String from = own == null ? adapter.port.toString() : "%s (%s)".formatted(adapter.port, own);
        if (rank == context.rank()) {
            return "%s cannot reach itself: %s".formatted(from, cause);
        }
        return "%s on %s cannot reach rank %d on %s%s: %s"
                .formatted(
                        from,
                        context.hostNameOf(context.rank()),
                        rank,
                        context.hostNameOf(rank),
                        peer == null ? "" : " (" + peer + ")",
                        cause);
    }

    private void onHello(Endpoint other) {
        peer = other;
        Optional<String> mismatch = requireNonNull(own).mismatchWith(other);
        if (mismatch.isPresent()) {
            fail(mismatch.get());
            return;
        }
        probed = MemorySegment.ofArray(new byte[ProbeRegion.BYTES]);
        stepStartNanos = System.nanoTime();
        attemptToConnect();
    }

    private void attemptToConnect() {
        QueuePair.Path path = requireNonNull(own).pathTo(requireNonNull(peer), adapter.port, context.settings());
        attempt = adapter.connector.connect(requireNonNull(queue).pair, path);
    }

    private void onAttemptEnded(CompletableFuture<Void> ended) {
        if (ended.isCompletedExceptionally()) {
            Throwable cause = ended.exceptionNow();
            // The kernel gives ARP a second, which is not enough while a large job starts.
            if (cause instanceof Errno errno && errno.code() == Errno.ETIMEDOUT && !isOverdue()) {
                attemptToConnect();
            } else {
                fail(cause.getMessage() + "; check the route between them, or set rdma-gid-index");
            }
            return;
        }
        operations = new OneSidedOperations(adapter, context, requireNonNull(queue), requireNonNull(peer));
        attempt = null;
        say(READY, new byte[0]);
    }

    private void concludeIfAgreed() {
        if (isProven && isProvenByPeer && link.isConnecting()) {
            link.open(requireNonNull(operations));
            if (failureAfterProof != null) {
                link.fail(failureAfterProof);
            }
        }
    }

    private void say(byte kind, byte[] body) {
        byte[] note = ByteBuffer.allocate(1 + body.length).put(kind).put(body).array();
        if (rank == context.rank()) {
            onNote(note);
        } else {
            context.sendNote(rank, note);
        }
    }
}
