package dev.oriel.check;

import static java.util.Objects.requireNonNull;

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

/** Gives each receive the clock of its send. A letter goes ahead of each message, and they match in the same order. */
final class Mail {
    /** Among more pending receives than this, a receive takes the newest clock. */
    private static final int MAX_COUNTED = 64;

    /** Of letters, and of pending receives. A message may never be received, and a receive never awaited. */
    private static final int MAX_REMEMBERED = 1 << 13;

    private record Envelope(long scope, int sender, int tag) {}

    /** @param from as numbered in the scope; it and the tag are negative for any */
    private record Posted(long scope, int from, int tag) {}

    /** @param number counts its sender's messages */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Sent(int sender, long number, boolean blocks, String line, long[] clock) {}

    private final PostOffice post;
    private final Clock clock;
    private final Findings findings;
    private final SendCycles cycles;
    private final BooleanSupplier hasThreads;
    private final AtomicLong sends = new AtomicLong();
    private final AtomicLong receives = new AtomicLong();
    private final LinkedHashMap<Envelope, ArrayDeque<Sent>> unreceived = new LinkedHashMap<>();
    /** By their numbers, the oldest first. */
    private final LinkedHashMap<Long, Posted> pendingReceives = new LinkedHashMap<>();

    /** The clock in the last letter of each sender that has had a letter forgotten. It stands for all of them. */
    private final Map<Integer, long[]> newest = new HashMap<>();

    /** The senders whose letters may be out of step with their messages, through threads or a call that failed. */
    private final BitSet unordered = new BitSet();

    /** The ranks that have been sent a letter since the last {@link #flush}. */
    private final Set<Integer> receivers = ConcurrentHashMap.newKeySet();

    /** Whether a receive has failed or been forgotten, and so may have used up a message unseen. */
    private boolean hasLostReceive;

    private int letters;

    Mail(PostOffice post, Clock clock, Findings findings, BooleanSupplier hasThreads) {
        this.post = post;
        this.clock = clock;
        this.findings = findings;
        this.hasThreads = hasThreads;
        cycles = new SendCycles(post, clock, findings);
        post.subscribe(PostOffice.Subject.MESSAGE, (sender, in, _) -> onLetter(sender, in));
        post.subscribe(PostOffice.Subject.FLUSH, (_, _, _) -> {});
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

    /** A probe follows the send too, and leaves the message. */
    void onProbed(Call call, @Nullable Object result) {
        if (statusOf(result) instanceof Status status) {
            var _ = follow(call, Long.MAX_VALUE, status, false);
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

    /** Waits until this rank's letters have been read, since the end of the job could overtake them. */
    void flush() {
        int[] ranks = receivers.stream().mapToInt(Integer::intValue).toArray();
        receivers.clear();
        var _ = post.ask(ranks, PostOffice.Subject.FLUSH, _ -> {}, _ -> true);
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
            Envelope envelope = new Envelope(in.readLong(), sender, in.readInt());
            Sent sent = new Sent(
                    sender, in.readLong(), in.readBoolean(), in.readUTF().intern(), Clock.read(in));
            unreceived.computeIfAbsent(envelope, _ -> new ArrayDeque<>(1)).add(sent);
            newest.computeIfPresent(sender, (_, known) -> Clock.later(known, sent.clock));
            if (++letters > MAX_REMEMBERED) {
                forgetALetter();
            }
        }
    }

    private void forgetALetter() {
        Envelope oldest = unreceived.firstEntry().getKey();
        newest.computeIfAbsent(
                oldest.sender,
                sender -> unreceived.values().stream()
                        .flatMap(ArrayDeque::stream)
                        .filter(sent -> sent.sender == sender)
                        .map(Sent::clock)
                        .reduce(Clock::later)
                        .orElseThrow());
        var _ = takeOldest(oldest);
    }

    private Sent takeOldest(Envelope envelope) {
        ArrayDeque<Sent> all = requireNonNull(unreceived.get(envelope));
        if (all.size() == 1) {
            unreceived.remove(envelope);
        }
        letters--;
        return all.remove();
    }

    /** The status is null after a failure, which may have used up a message. */
    private void onReceived(Call call, long number, @Nullable Status status, SendCycles.@Nullable Send before) {
        Sent sent = status == null ? null : follow(call, number, status, true);
        synchronized (this) {
            pendingReceives.remove(number);
            hasLostReceive |= status == null && call.from != Communicator.NO_RANK;
        }
        if (sent != null && sent.blocks && before != null && call.kind == Call.Kind.MESSAGE) {
            cycles.onReceived(sent, before, call.site().line());
        }
    }

    /** Joins the message's clock, or a later one of its sender. Returns its letter, if that is certain. */
    private synchronized @Nullable Sent follow(Call call, long number, Status status, boolean takes) {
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
