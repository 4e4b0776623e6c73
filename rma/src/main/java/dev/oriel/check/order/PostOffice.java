package dev.oriel.check.order;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Context;
import dev.oriel.group.Contexts;
import dev.oriel.group.Handler;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.wire.GroupRecords.Letter;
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
 * Letters between the ranks' checkers. They travel in a context of their own, so they arrive while a program computes
 * or hangs, and neither its receives nor its revocations touch them. A letter arrives before whatever its sender sends later.
 */
public final class PostOffice implements Handler {
    /** What a letter is about. */
    public enum Subject {
        ACCESSES,
        RELEASE,
        ACQUIRE,
        MESSAGE,
        FLUSH,
        SEND_BEFORE,
        PROBE,
        DEADLOCK
    }

    /** Writes a letter. */
    public interface Writer {
        void write(DataOutput out) throws IOException;
    }

    /** Reads a letter. The answer goes back if the sender waits for one. */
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
        /** Answers come in the order of their letters. */
        final ArrayDeque<AtomicReference<byte @Nullable []>> awaited = new ArrayDeque<>();
    }

    private final Engine engine;
    private final Context context;
    private final Map<Integer, Peer> peers = new HashMap<>();
    private final Map<Subject, Reader> readers = new EnumMap<>(Subject.class);
    private long recordsTaken;
    private volatile int deaths;

    /** The caller holds the engine's lock. */
    public PostOffice(Contexts contexts) {
        engine = contexts.engine();
        context = contexts.open(Contexts.CHECK_ID, contexts.membership().job());
        context.setHandler(this);
    }

    /** The reader may run under the engine's lock, so it must not wait for a thread that wants that. */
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
        byte[] letter = write(subject, writer);
        engine.runLocked(() -> post(rank, letter, false, false));
    }

    /** Sends a letter to some ranks, and returns the answers of those that live to give one. */
    public <T> List<T> ask(int[] ranks, Subject subject, Writer writer, Parser<T> parser) {
        byte[] letter = write(subject, writer);
        List<byte[]> answers = new ArrayList<>();
        int[] others = IntStream.of(ranks).filter(rank -> rank != engine.rank()).toArray();
        if (others.length < ranks.length) {
            answers.add(read(engine.rank(), letter));
        }
        if (others.length > 0) {
            engine.runLocked(() -> askOthers(others, letter, answers));
        }
        return answers.stream().map(answer -> parse(answer, parser)).toList();
    }

    @Override
    public boolean onRecord(int rank, RecordType type, Incoming record) {
        record.require(type == RecordType.CHECK, "a type that the checker does not know");
        recordsTaken++;
        Peer peer = peer(rank);
        peer.arriving.writeBytes(record.dataArray());
        if (record.is(Letter.IS_LAST_PART)) {
            byte[] letter = peer.arriving.toByteArray();
            peer.arriving = new ByteArrayOutputStream();
            if (record.is(Letter.IS_ANSWER)) {
                peer.awaited.remove().set(letter);
            } else if (record.is(Letter.WANTS_ANSWER)) {
                post(rank, read(rank, letter), false, true);
            } else {
                var _ = read(rank, letter);
            }
        }
        return true;
    }

    @Override
    public void onDeath(int member) {
        // A rank that finishes after all have left looks dead too, but has lost nothing.
        if (context.membership().wasLost(member)) {
            deaths++;
        }
    }

    private void askOthers(int[] ranks, byte[] letter, List<byte[]> answers) {
        List<AtomicReference<byte @Nullable []>> awaited = new ArrayList<>();
        for (int rank : ranks) {
            awaited.add(new AtomicReference<>());
            peer(rank).awaited.add(awaited.getLast());
            post(rank, letter, true, false);
        }
        for (int i = 0; i < ranks.length; i++) {
            try (Wait wait = context.await("another rank's checker", ranks[i])) {
                while (awaited.get(i).get() == null && !context.isDead(ranks[i]) && !engine.isStopped()) {
                    wait.pause();
                }
            }
            Optional.ofNullable(awaited.get(i).get()).ifPresent(answers::add);
        }
    }

    private void post(int rank, byte[] letter, boolean wantsAnswer, boolean isAnswer) {
        int sent = 0;
        do {
            int end = Math.min(letter.length, sent + RecordFormat.MAX_DATA_BYTES);
            context.newRecord(rank, RecordType.CHECK)
                    .set(Letter.IS_LAST_PART, end == letter.length)
                    .set(Letter.WANTS_ANSWER, wantsAnswer)
                    .set(Letter.IS_ANSWER, isAnswer)
                    .send(Arrays.copyOfRange(letter, sent, end));
            sent = end;
        } while (sent < letter.length);
    }

    /** Returns the answer. */
    private byte[] read(int sender, byte[] letter) {
        return parse(letter, in -> {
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
