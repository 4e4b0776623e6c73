package dev.oriel.tcp;

import static java.util.Objects.requireNonNull;

import dev.oriel.settings.Setting;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.TransportContext;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Connects to one rank at its addresses in turn. If one is slow to answer, it tries the next as well. */
final class Dialer implements Handshake.Outcome {
    private static final long STAGGER_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** A longer gap between ticks was this rank's own pause, which is not held against the other. */
    private static final long LONGEST_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final TransportContext context;
    private final Sockets sockets;
    private final TcpLink link;
    private final ArrayDeque<InetSocketAddress> untried;
    private final List<Handshake> calls = new ArrayList<>();
    private final Map<InetSocketAddress, String> outcomes = new LinkedHashMap<>();
    private final long connectNanos;
    private final long answerNanos;
    private long lastTickNanos = System.nanoTime();
    private long waitedNanos;
    private boolean crossed;
    private boolean refused;
    private @Nullable String shortage;

    Dialer(TransportContext context, Sockets sockets, TcpLink link, List<InetSocketAddress> candidates) {
        this.context = context;
        this.sockets = sockets;
        this.link = link;
        untried = new ArrayDeque<>(candidates);
        connectNanos = Setting.CONNECT_TIMEOUT.in(context.settings()).toNanos();
        // A rank that is merely slow to answer gets as long as a silent one.
        answerNanos = Math.max(
                connectNanos,
                Setting.FAILURE_TIMEOUT
                        .in(context.settings())
                        .map(Duration::toNanos)
                        .orElse(Long.MAX_VALUE));
    }

    void callNext() {
        for (InetSocketAddress address; (address = untried.poll()) != null; ) {
            SocketChannel socket;
            try {
                socket = SocketChannel.open();
                shortage = null;
            } catch (IOException outOfDescriptors) {
                untried.addFirst(address);
                if (context.spendReserve()) {
                    continue;
                }
                // That is no fault of the peer's, and may pass.
                shortage = "no socket can be opened (" + outOfDescriptors.getMessage()
                        + "). Raise the limit on open files (RLIMIT_NOFILE) with ulimit -n";
                return;
            }
            try {
                calls.add(Handshake.call(context, sockets, socket, link.rank, address, this));
                outcomes.putIfAbsent(address, "no answer");
                return;
            } catch (IOException e) {
                refused |= e.getCause() instanceof ConnectException;
                outcomes.put(address, String.valueOf(e.getMessage()));
            }
        }
        if (calls.isEmpty() && !crossed) {
            giveUp();
        }
    }

    @Nullable
    String shortage() {
        return shortage;
    }

    void tick() {
        long now = System.nanoTime();
        waitedNanos += shortage != null ? 0 : Math.min(now - lastTickNanos, LONGEST_TICK_NANOS);
        lastTickNanos = now;
        boolean answered = crossed || calls.stream().anyMatch(Handshake::hasConnected);
        if (waitedNanos > (answered ? answerNanos : connectNanos)) {
            giveUp();
        } else if (calls.isEmpty() || now - calls.getLast().startNanos > STAGGER_NANOS) {
            callNext();
        }
    }

    /** A rank whose JVM has paused answers when that is over, however long it takes. */
    void restartClock() {
        waitedNanos = 0;
    }

    void abandon() {
        calls.forEach(Handshake::abandon);
        calls.clear();
        untried.clear();
    }

    @Override
    public Handshake.Verdict judge(int rank) {
        throw new AssertionError("only the end that was called judges");
    }

    @Override
    public void onVerdict(Handshake handshake, Handshake.Verdict verdict) {
        calls.remove(handshake);
        if (verdict == Handshake.Verdict.ACCEPTED) {
            link.adopt(handshake);
            return;
        }
        handshake.abandon();
        if (verdict == Handshake.Verdict.REFUSED) {
            link.breakWith(LinkLoss.UNREACHABLE, "it has cut rank " + context.rank() + " off");
        } else {
            // The other rank is connecting to this one. Trying again later finds out if it dies first.
            crossed = true;
            untried.add(requireNonNull(handshake.called));
        }
    }

    @Override
    public void onFailure(Handshake handshake, String cause, boolean worthRetrying) {
        calls.remove(handshake);
        outcomes.put(requireNonNull(handshake.called), cause);
        refused |= handshake.wasRefused;
        if (worthRetrying) {
            untried.add(handshake.called);
        } else {
            crossed = false;
            callNext();
        }
    }

    private void giveUp() {
        String tried = outcomes.entrySet().stream()
                .map(entry -> entry.getKey().getAddress().getHostAddress() + " port "
                        + entry.getKey().getPort() + ": " + entry.getValue())
                .collect(Collectors.joining("; "));
        link.breakWith(
                refused && calls.isEmpty() ? LinkLoss.CLOSED : LinkLoss.UNREACHABLE,
                "rank %d on %s cannot reach rank %d on %s (%s). Unless it has ended, check the firewall, ORIEL_INTERFACE and ulimit -n"
                        .formatted(
                                context.rank(),
                                context.hostNameOf(context.rank()),
                                link.rank,
                                context.hostNameOf(link.rank),
                                tried));
    }
}
