package dev.oriel.check;

import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.PostOffice;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds sends that return only because their messages are small. A message depends on the last send that its receiver
 * made before receiving it, and a cycle of those would be a deadlock above the eager limit. The last rank of a cycle to
 * receive can follow it all the way round.
 */
final class SendCycles {
    private static final int MAX_REMEMBERED = 4096;
    /** Following costs a round trip for each rank, so each pair of lines is tried only so often. */
    private static final int TRIES = 3;

    /** A blocking send of this rank, at a tick of its own. */
    record Send(int receiver, long number, String line, long tick) {}

    private record Id(int sender, long number) {}

    private final PostOffice post;
    private final int self;
    private final int ranks;
    private final Findings findings;
    private final LinkedHashMap<Id, Send> sendsBefore = new LinkedHashMap<>();
    private final Map<List<String>, Integer> tries = new HashMap<>();

    @SuppressWarnings("ThreadLocalUsage") // One for each rank.
    private final ThreadLocal<@Nullable Send> last = new ThreadLocal<>();

    SendCycles(PostOffice post, Clock clock, Findings findings) {
        this.post = post;
        this.findings = findings;
        self = clock.now().rank();
        ranks = clock.now().known().length / 2;
        post.subscribe(PostOffice.Subject.SEND_BEFORE, this::answer);
    }

    void onSend(Send send) {
        last.set(send);
    }

    /** That of the calling thread. */
    @Nullable
    Send lastSend() {
        return last.get();
    }

    void onReceived(Mail.Sent message, Send before, String line) {
        Id received = new Id(message.sender(), message.number());
        synchronized (this) {
            sendsBefore.put(received, before);
            if (sendsBefore.size() > MAX_REMEMBERED) {
                sendsBefore.pollFirstEntry();
            }
            // A message that knows of the send was not waiting for it.
            boolean isAnswer = message.sender() != self && message.clock()[self] >= before.tick;
            if (isAnswer || tries.merge(List.of(before.line, line), 1, Integer::sum) > TRIES) {
                return;
            }
        }
        List<String> cycle = new ArrayList<>();
        int sender = self;
        for (Send send = before; send != null && cycle.size() < ranks; ) {
            cycle.add("rank " + sender + " sends to rank " + send.receiver + " at " + send.line);
            Id id = new Id(sender, send.number);
            if (id.equals(received)) {
                findings.warn(
                        List.of(before.line, line),
                        () -> "a cycle of " + cycle.size() + " in which each rank sends before it receives:\n    "
                                + String.join(
                                        "\n    ", cycle.subList(0, Math.min(cycle.size(), WaitGraph.MAX_RANKS_SHOWN)))
                                + "\n  Above the eager limit that is a deadlock. Use sendReceive, or sendAsync");
                return;
            }
            sender = send.receiver;
            send = sendBefore(id, send.receiver);
        }
    }

    private @Nullable Send sendBefore(Id message, int receiver) {
        return post
                .<Optional<Send>>ask(
                        new int[] {receiver},
                        PostOffice.Subject.SEND_BEFORE,
                        out -> {
                            out.writeInt(message.sender);
                            out.writeLong(message.number);
                        },
                        in -> in.readBoolean()
                                ? Optional.of(new Send(in.readInt(), in.readLong(), in.readUTF(), 0))
                                : Optional.empty())
                .stream()
                .flatMap(Optional::stream)
                .findFirst()
                .orElse(null);
    }

    private synchronized void answer(int asker, DataInput in, DataOutput out) throws IOException {
        Send send = sendsBefore.get(new Id(in.readInt(), in.readLong()));
        out.writeBoolean(send != null);
        if (send != null) {
            out.writeInt(send.receiver);
            out.writeLong(send.number);
            out.writeUTF(send.line);
        }
    }
}
