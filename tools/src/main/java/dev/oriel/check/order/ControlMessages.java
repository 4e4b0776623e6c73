package dev.oriel.check.order;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Context;
import dev.oriel.group.Contexts;
import dev.oriel.group.Handler;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.wire.GroupRecords.ControlMessage;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordFormat;
import dev.oriel.wire.RecordType;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Control messages between the ranks' checkers. They travel in a context of their own, so they arrive while the program
 * computes or hangs, and its receives and revocations do not affect them. A control message arrives before anything
 * that its sender sends later.
 */
public final class ControlMessages implements Handler {
    /** What a control message is about. */
    public enum Subject {
        ACCESSES,
        RELEASE,
        ACQUIRE,
        MESSAGE,
        FLUSH,
        SEND_BEFORE,
        TOKEN,
        DEADLOCK
    }

    /** Writes the body of a control message. */
    public interface Writer {
        void write(DataOutput out) throws IOException;
    }

    /** Handles a control message. The answer is sent back only if the sender waits for one. */
    public interface Reader {
        void read(int sender, DataInput in, DataOutput answer) throws IOException;
    }

    /** Reads an answer. */
    public interface Parser<T> {
        T parse(DataInput in) throws IOException;
    }

    private static final List<Subject> SUBJECTS = List.of(Subject.values());

    private static final class Peer {
        ByteArrayOutputStream arriving = new ByteArrayOutputStream();
        /** Answers arrive in the order of the requests. */
        final ArrayDeque<AtomicReference<byte @Nullable []>> awaited = new ArrayDeque<>();
    }

    private final Engine engine;
    private final Context context;
    private final Map<Integer, Peer> peers = new HashMap<>();
    private final Map<Subject, Reader> readers = new EnumMap<>(Subject.class);
    private long recordsTaken;
    private volatile int deaths;

    /** The caller holds the engine's lock. */
    public ControlMessages(Contexts contexts) {
        engine = contexts.engine();
        context = contexts.open(Contexts.CHECK_ID, contexts.membership().job());
        context.setHandler(this);
    }

    /** The reader may run under the engine's lock, so it must not wait for a thread that needs that lock. */
    public void subscribe(Subject subject, Reader reader) {
        readers.put(subject, reader);
    }

    /** How many records have come to this rank that were neither a checker's nor a heartbeat. Needs the engine's lock. */
    public long programRecordsTaken() {
        return context.contexts().recordsTaken() - recordsTaken;
    }

    /** How many deaths this rank knows of. */
    public int deaths() {
        return deaths;
    }

    public void send(int rank, Subject subject, Writer writer) {
        byte[] message = write(subject, writer);
        engine.runLocked(() -> transmit(rank, message, false, false));
    }

    /** Sends a request to some ranks and waits for their answers. A rank that dies meanwhile gives none. */
    public <T> List<T> request(int[] ranks, Subject subject, Writer writer, Parser<T> parser) {
        byte[] message = write(subject, writer);
        List<byte[]> answers = new ArrayList<>();
        int[] others = IntStream.of(ranks).filter(rank -> rank != engine.rank()).toArray();
        if (others.length < ranks.length) {
            answers.add(read(engine.rank(), message));
        }
        if (others.length > 0) {
            engine.runLocked(() -> requestFromOthers(others, message, answers));
        }
        return answers.stream().map(answer -> parse(answer, parser)).toList();
    }

    @Override
    public boolean onRecord(int rank, RecordType type, Incoming record) {
        record.require(type == RecordType.CHECK, "a type that the checker does not know");
        recordsTaken++;
        Peer peer = peer(rank);
        peer.arriving.writeBytes(record.dataArray());
        if (record.is(ControlMessage.IS_LAST_PART)) {
            byte[] message = peer.arriving.toByteArray();
            peer.arriving = new ByteArrayOutputStream();
            if (record.is(ControlMessage.IS_ANSWER)) {
                peer.awaited.remove().set(message);
            } else if (record.is(ControlMessage.WANTS_ANSWER)) {
                transmit(rank, read(rank, message), false, true);
            } else {
                var _ = read(rank, message);
            }
        }
        return true;
    }

    @Override
    public void onDeath(int member) {
        // A rank that exits at the normal end of the job looks dead too, but that is no failure.
        if (context.membership().wasLost(member)) {
            deaths++;
        }
    }

    private void requestFromOthers(int[] ranks, byte[] message, List<byte[]> answers) {
        List<AtomicReference<byte @Nullable []>> awaited = new ArrayList<>();
        for (int rank : ranks) {
            awaited.add(new AtomicReference<>());
            peer(rank).awaited.add(awaited.getLast());
            transmit(rank, message, true, false);
        }
        for (int i = 0; i < ranks.length; i++) {
            try (Wait wait = context.await("another rank's checker", ranks[i])) {
                while (awaited.get(i).get() == null && !context.isDead(ranks[i]) && !engine.isHalted()) {
                    wait.pause();
                }
            }
            Optional.ofNullable(awaited.get(i).get()).ifPresent(answers::add);
        }
    }

    private void transmit(int rank, byte[] message, boolean wantsAnswer, boolean isAnswer) {
        int sent = 0;
        do {
            int end = Math.min(message.length, sent + RecordFormat.MAX_DATA_BYTES);
            context.newRecord(rank, RecordType.CHECK)
                    .set(ControlMessage.IS_LAST_PART, end == message.length)
                    .set(ControlMessage.WANTS_ANSWER, wantsAnswer)
                    .set(ControlMessage.IS_ANSWER, isAnswer)
                    .send(Arrays.copyOfRange(message, sent, end));
            sent = end;
        } while (sent < message.length);
    }

    /** Returns the answer. */
    private byte[] read(int sender, byte[] message) {
        return parse(message, in -> {
            ByteArrayOutputStream answer = new ByteArrayOutputStream();
            requireNonNull(readers.get(SUBJECTS.get(in.readByte()))).read(sender, in, new DataOutputStream(answer));
            return answer.toByteArray();
        });
    }

    private static byte[] write(Subject subject, Writer writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(SUBJECTS.indexOf(subject));
            writer.write(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private static <T> T parse(byte[] bytes, Parser<T> parser) {
        try {
            return parser.parse(new DataInputStream(new ByteArrayInputStream(bytes)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Peer peer(int rank) {
        return peers.computeIfAbsent(rank, _ -> new Peer());
    }
}
