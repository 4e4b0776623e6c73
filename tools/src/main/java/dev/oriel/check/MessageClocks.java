package dev.oriel.check;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Message;
import dev.oriel.Status;
import dev.oriel.check.order.ControlMessages;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.VectorClock;
import dev.oriel.watch.Call;
import java.io.DataInput;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives each receive the vector clock of its send. Before each message of the program, the sender announces it in a
 * control message that carries the clock. Announcements are matched to receives in the same order as the messages.
 */
final class MessageClocks {
    /**
     * With more pending receives than this, a receive takes the sender's newest clock instead of finding the exact one.
     */
    private static final int MAX_COUNTED = 64;

    /**
     * The most announcements, and the most pending receives, that are kept. A program may never receive a message, or
     * never await a receive.
     */
    private static final int MAX_REMEMBERED = 1 << 13;

    private record Envelope(long scope, int sender, int tag) {}

    /** A pending receive. Its source is numbered as in the communicator. A negative source or tag matches any. */
    private record Posted(long scope, int from, int tag) {}

    /** An announced message. Its number counts the sender's messages. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Sent(int sender, long number, boolean blocks, String line, long[] clock) {}

    private final ControlMessages control;
    private final VectorClock clock;
    private final Findings findings;
    private final SendCycles cycles;
    private final BooleanSupplier hasThreads;
    private final AtomicLong sends = new AtomicLong();
    private final AtomicLong receives = new AtomicLong();
    private final LinkedHashMap<Envelope, ArrayDeque<Sent>> unreceived = new LinkedHashMap<>();
    /** Keyed by the receive's number, oldest first. */
    private final LinkedHashMap<Long, Posted> pendingReceives = new LinkedHashMap<>();

    /** For each sender of which an announcement was dropped, its newest clock. That is used for all its messages. */
    private final Map<Integer, long[]> newest = new HashMap<>();

    /**
     * The senders whose announcements may not be in the order of their messages, because of threads or a failed send.
     */
    private final BitSet unordered = new BitSet();

    /** The ranks that have been sent an announcement since the last {@link #flush}. */
    private final Set<Integer> receivers = ConcurrentHashMap.newKeySet();

    /**
     * Whether a receive has failed or was dropped from the list, and so may have consumed a message that is not known
     * here.
     */
    private boolean hasLostReceive;

    private int announcements;

    MessageClocks(ControlMessages control, VectorClock clock, Findings findings, BooleanSupplier hasThreads) {
        this.control = control;
        this.clock = clock;
        this.findings = findings;
        this.hasThreads = hasThreads;
        cycles = new SendCycles(control, clock, findings);
        control.subscribe(ControlMessages.Subject.MESSAGE, (sender, in, _) -> onAnnouncement(sender, in));
        control.subscribe(ControlMessages.Subject.FLUSH, (_, _, _) -> {});
    }

    /** Runs a call that sends, receives or both. */
    <T extends @Nullable Object> T watch(Call call, Supplier<T> body) {
        long number = receives.incrementAndGet();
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
            onReceived(call, number, null, before);
            throw e;
        }
        if (call.isAsync && call.from != Communicator.NO_RANK) {
            notePending(call, number);
            call.afterEnd(status -> onReceived(call, number, status, before));
        } else if (statusOf(result) instanceof Status status) {
            onReceived(call, number, status, before);
        }
        return result;
    }

    /** A probe is ordered after the send as a receive is, but does not consume the message. */
    void onProbed(Call call, @Nullable Object result) {
        if (statusOf(result) instanceof Status status) {
            var _ = mergeClockOf(call, Long.MAX_VALUE, status, false);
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

    /**
     * Waits until the receivers have read this rank's announcements, since the job could otherwise end before they do.
     */
    void flush() {
        int[] ranks = receivers.stream().mapToInt(Integer::intValue).toArray();
        receivers.clear();
        var _ = control.request(ranks, ControlMessages.Subject.FLUSH, _ -> {}, _ -> true);
    }

    /** Called once all ranks have left. */
    synchronized void warnOfUnreceived() {
        unreceived.forEach((envelope, all) -> {
            if (!hasLostReceive && !unordered.get(envelope.sender) && pendingReceives.isEmpty()) {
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

    private synchronized void notePending(Call call, long number) {
        pendingReceives.put(number, new Posted(call.scope.id, call.from, call.tag));
        if (pendingReceives.size() > MAX_REMEMBERED) {
            pendingReceives.pollFirstEntry();
            hasLostReceive = true;
        }
    }

    private void announce(Call call, boolean isReal) {
        int receiver = call.scope.rankInJob(call.peer);
        receivers.add(receiver);
        long number = sends.incrementAndGet();
        boolean blocks = call.name.equals("send");
        long[] shared = clock.share(false);
        if (isReal && blocks) {
            cycles.onSend(new SendCycles.Send(
                    receiver, number, call.site().line(), shared[clock.now().rank()]));
        }
        control.send(receiver, ControlMessages.Subject.MESSAGE, out -> {
            out.writeBoolean(isReal);
            out.writeBoolean(hasThreads.getAsBoolean());
            out.writeLong(call.scope.id);
            out.writeInt(call.tag);
            out.writeLong(number);
            out.writeBoolean(blocks);
            out.writeUTF(call.site().line());
            VectorClock.write(out, shared);
        });
    }

    private synchronized void onAnnouncement(int sender, DataInput in) throws IOException {
        boolean isReal = in.readBoolean();
        if (in.readBoolean() || !isReal) {
            unordered.set(sender);
        }
        if (isReal) {
            Envelope envelope = new Envelope(in.readLong(), sender, in.readInt());
            Sent sent = new Sent(
                    sender, in.readLong(), in.readBoolean(), in.readUTF().intern(), VectorClock.read(in));
            unreceived.computeIfAbsent(envelope, _ -> new ArrayDeque<>(1)).add(sent);
            newest.computeIfPresent(sender, (_, known) -> VectorClock.later(known, sent.clock));
            if (++announcements > MAX_REMEMBERED) {
                dropOldestAnnouncement();
            }
        }
    }

    private void dropOldestAnnouncement() {
        Envelope oldest = unreceived.firstEntry().getKey();
        newest.computeIfAbsent(
                oldest.sender,
                sender -> unreceived.values().stream()
                        .flatMap(ArrayDeque::stream)
                        .filter(sent -> sent.sender == sender)
                        .map(Sent::clock)
                        .reduce(VectorClock::later)
                        .orElseThrow());
        var _ = takeOldest(oldest);
    }

    private Sent takeOldest(Envelope envelope) {
        ArrayDeque<Sent> all = requireNonNull(unreceived.get(envelope));
        if (all.size() == 1) {
            unreceived.remove(envelope);
        }
        announcements--;
        return all.remove();
    }

    /** The status is null if the receive failed. It may have consumed a message all the same. */
    private void onReceived(Call call, long number, @Nullable Status status, SendCycles.@Nullable Send before) {
        Sent sent = status == null ? null : mergeClockOf(call, number, status, true);
        synchronized (this) {
            pendingReceives.remove(number);
            hasLostReceive |= status == null && call.from != Communicator.NO_RANK;
        }
        if (sent != null && sent.blocks && before != null && call.kind == Call.Kind.MESSAGE) {
            cycles.onReceived(sent, before, call.site().line());
        }
    }

    /**
     * Merges the message's clock, or a later one of its sender, into this rank's. Returns the message's announcement if
     * it is certain which one that is, else null.
     */
    private synchronized @Nullable Sent mergeClockOf(Call call, long number, Status status, boolean takes) {
        if (!call.scope.has(status.source())) {
            return null;
        }
        Envelope envelope = new Envelope(call.scope.id, call.scope.rankInJob(status.source()), status.tag());
        ArrayDeque<Sent> all = unreceived.get(envelope);
        long[] last = newest.get(envelope.sender);
        if (last != null) {
            clock.join(last);
        }
        if (all == null) {
            return null;
        }
        int ahead = last != null || unordered.get(envelope.sender) || hasLostReceive || hasThreads.getAsBoolean()
                ? MAX_COUNTED
                : receivesAhead(call, number, status);
        clock.join((ahead == MAX_COUNTED
                        ? all.getLast()
                        : all.stream().skip(ahead).findFirst().orElse(all.getLast()))
                .clock);
        Sent oldest = takes ? takeOldest(envelope) : null;
        return ahead == 0 ? oldest : null;
    }

    /** How many receives that were posted earlier, and have yet to be awaited, may have taken earlier messages. */
    private int receivesAhead(Call call, long number, Status status) {
        List<Posted> earlier = pendingReceives.entrySet().stream()
                .limit(MAX_COUNTED)
                .takeWhile(other -> other.getKey() != number)
                .map(Map.Entry::getValue)
                .toList();
        return earlier.size() == MAX_COUNTED
                ? MAX_COUNTED
                : (int) earlier.stream()
                        .filter(other -> other.scope == call.scope.id
                                && (other.from < 0 || other.from == status.source())
                                && (other.tag < 0 || other.tag == status.tag()))
                        .count();
    }
}
