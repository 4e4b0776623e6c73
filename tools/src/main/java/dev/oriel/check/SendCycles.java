package dev.oriel.check;

import dev.oriel.check.order.ControlMessages;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.VectorClock;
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
 * Finds blocking sends that return only because their messages are below the eager limit. Above that limit, a send
 * would wait for the last send that its receiver makes before receiving it, and a cycle of such waits is a deadlock.
 * The last rank of a cycle to receive its message can trace the whole cycle.
 */
final class SendCycles {
    private static final int MAX_REMEMBERED = 4096;
    /** Tracing a cycle costs a round trip for each rank, so each pair of source lines is tried only this many times. */
    private static final int TRIES = 3;

    /** A blocking send of this rank, with the tick of this rank's clock at which it was made. */
    record Send(int receiver, long number, String line, long tick) {}

    private record Id(int sender, long number) {}

    private final ControlMessages control;
    private final int self;
    private final int ranks;
    private final Findings findings;
    private final LinkedHashMap<Id, Send> sendsBefore = new LinkedHashMap<>();
    private final Map<List<String>, Integer> tries = new HashMap<>();

    @SuppressWarnings("ThreadLocalUsage") // One for each rank.
    private final ThreadLocal<@Nullable Send> last = new ThreadLocal<>();

    SendCycles(ControlMessages control, VectorClock clock, Findings findings) {
        this.control = control;
        this.findings = findings;
        self = clock.now().rank();
        ranks = clock.now().known().length / 2;
        control.subscribe(ControlMessages.Subject.SEND_BEFORE, this::answer);
    }

    void onSend(Send send) {
        last.set(send);
    }

    /** The calling thread's last blocking send. */
    @Nullable
    Send lastSend() {
        return last.get();
    }

    void onReceived(MessageClocks.Sent message, Send before, String line) {
        Id received = new Id(message.sender(), message.number());
        synchronized (this) {
            sendsBefore.put(received, before);
            if (sendsBefore.size() > MAX_REMEMBERED) {
                sendsBefore.pollFirstEntry();
            }
            // If the message was sent after its sender had learned of our send, it is a reply and no part of a cycle.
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
        return control
                .<Optional<Send>>request(
                        new int[] {receiver},
                        ControlMessages.Subject.SEND_BEFORE,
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
