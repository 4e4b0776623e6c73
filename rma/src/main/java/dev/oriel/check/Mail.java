package dev.oriel.check;

import dev.oriel.Communicator;
import dev.oriel.Message;
import dev.oriel.Status;
import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.PostOffice;
import dev.oriel.watch.Call;
import java.io.DataInput;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives each receive the clock of its send. A letter goes ahead of each message, and they match in the same order. */
final class Mail {
    /** Among more pending receives than this, a receive takes the newest clock. */
    private static final int MAX_COUNTED = 64;

    private record Envelope(long scope, int sender, int tag) {}

    /** @param number counts its sender's messages */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Sent(int sender, long number, boolean blocks, String line, long[] clock) {}

    private final PostOffice post;
    private final Clock clock;
    private final Findings findings;
    private final SendCycles cycles;
    private final BooleanSupplier hasThreads;
    private final AtomicLong sends = new AtomicLong();
    private final Map<Envelope, ArrayDeque<Sent>> unreceived = new LinkedHashMap<>();
    private final Set<Call> pendingReceives = new LinkedHashSet<>();

    /** The senders whose letters may be out of step with their messages, through threads or a call that failed. */
    private final BitSet unordered = new BitSet();

    private boolean hasFailedReceive;

    Mail(PostOffice post, Clock clock, Findings findings, BooleanSupplier hasThreads) {
        this.post = post;
        this.clock = clock;
        this.findings = findings;
        this.hasThreads = hasThreads;
        cycles = new SendCycles(post, clock, findings);
        post.subscribe(PostOffice.Subject.MESSAGE, (sender, in, _) -> onLetter(sender, in));
    }

    /** Runs a call that sends, receives or both. */
    <T extends @Nullable Object> T watch(Call call, Supplier<T> body) {
        boolean isSend = call.scope.has(call.peer) && call.tag >= 0;
        SendCycles.Send before = cycles.lastSend();
        if (isSend) {
            announce(call, true);
        }
        T result;
        try {
            result = body.get();
        } catch (RuntimeException e) {
            if (isSend) {
                announce(call, false);
            }
            onReceived(call, null, before);
            throw e;
        }
        if (call.isAsync && call.from != Communicator.NO_RANK) {
            synchronized (this) {
                pendingReceives.add(call);
            }
            call.afterEnd(status -> onReceived(call, status, before));
        } else if (statusOf(result) instanceof Status status) {
            onReceived(call, status, before);
        }
        return result;
    }

    /** A probe follows the send too, and leaves the message. */
    void onProbed(Call call, @Nullable Object result) {
        if (statusOf(result) instanceof Status status) {
            var _ = follow(call, status, false);
        }
    }

    static @Nullable Status statusOf(@Nullable Object result) {
        return switch (result) {
            case Status status -> status;
            case Message message -> message.status();
            case Optional<?> probed -> statusOf(probed.orElse(null));
            case null, default -> null;
        };
    }

    /** Called once all ranks have left. */
    synchronized void warnOfUnreceived() {
        unreceived.forEach((envelope, all) -> {
            if (!hasFailedReceive && !unordered.get(envelope.sender) && pendingReceives.isEmpty()) {
                findings.warn(
                        all.element().line,
                        () ->
                                "%s that it never received:\n    rank %d sent %s with tag %d at %s\n  Receive every message, since one above the eager limit would keep its sender waiting"
                                        .formatted(
                                                all.size() == 1 ? "a message" : all.size() + " messages",
                                                envelope.sender,
                                                all.size() == 1 ? "it" : "the first",
                                                envelope.tag,
                                                all.element().line));
            }
        });
    }

    private void announce(Call call, boolean isReal) {
        int receiver = call.scope.rankInJob(call.peer);
        long number = sends.incrementAndGet();
        boolean blocks = call.name.equals("send");
        long[] shared = clock.share(false);
        if (isReal && blocks) {
            cycles.onSend(new SendCycles.Send(
                    receiver, number, call.site().line(), shared[clock.now().rank()]));
        }
        post.send(receiver, PostOffice.Subject.MESSAGE, out -> {
            out.writeBoolean(isReal);
            out.writeBoolean(hasThreads.getAsBoolean());
            out.writeLong(call.scope.id);
            out.writeInt(call.tag);
            out.writeLong(number);
            out.writeBoolean(blocks);
            out.writeUTF(call.site().line());
            Clock.write(out, shared);
        });
    }

    private synchronized void onLetter(int sender, DataInput in) throws IOException {
        boolean isReal = in.readBoolean();
        if (in.readBoolean() || !isReal) {
            unordered.set(sender);
        }
        if (isReal) {
            unreceived
                    .computeIfAbsent(new Envelope(in.readLong(), sender, in.readInt()), _ -> new ArrayDeque<>())
                    .add(new Sent(
                            sender,
                            in.readLong(),
                            in.readBoolean(),
                            in.readUTF().intern(),
                            Clock.read(in)));
        }
    }

    /** The status is null after a failure, which may have used up a message. */
    private void onReceived(Call call, @Nullable Status status, SendCycles.@Nullable Send before) {
        Sent sent = status == null ? null : follow(call, status, true);
        synchronized (this) {
            pendingReceives.remove(call);
            hasFailedReceive |= status == null && call.from != Communicator.NO_RANK;
        }
        if (sent != null && sent.blocks && before != null && call.kind == Call.Kind.MESSAGE) {
            cycles.onReceived(sent, before, call.site().line());
        }
    }

    /** Joins the message's clock, or a later one of its sender. Returns its letter, if that is certain. */
    private synchronized @Nullable Sent follow(Call call, Status status, boolean takes) {
        if (!call.scope.has(status.source())) {
            return null;
        }
        Envelope envelope = new Envelope(call.scope.id, call.scope.rankInJob(status.source()), status.tag());
        ArrayDeque<Sent> all = unreceived.get(envelope);
        if (all == null) {
            return null;
        }
        int ahead = unordered.get(envelope.sender) || hasFailedReceive || hasThreads.getAsBoolean()
                ? MAX_COUNTED
                : receivesAhead(call, status);
        clock.join((ahead == MAX_COUNTED
                        ? all.getLast()
                        : all.stream().skip(ahead).findFirst().orElse(all.getLast()))
                .clock);
        Sent oldest = takes ? all.remove() : null;
        if (all.isEmpty()) {
            unreceived.remove(envelope);
        }
        return ahead == 0 ? oldest : null;
    }

    /** How many receives that were posted earlier, and have yet to be awaited, may have taken earlier messages. */
    private int receivesAhead(Call call, Status status) {
        List<Call> earlier = pendingReceives.stream()
                .limit(MAX_COUNTED)
                .takeWhile(other -> !other.equals(call))
                .toList();
        return earlier.size() == MAX_COUNTED
                ? MAX_COUNTED
                : (int) earlier.stream()
                        .filter(other -> other.scope.equals(call.scope)
                                && (other.from < 0 || other.from == status.source())
                                && (other.tag < 0 || other.tag == status.tag()))
                        .count();
    }
}
