package dev.oriel.check;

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
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * Letters between the ranks' checkers. They travel in a context of their own, so they arrive while a program computes
 * or hangs, and neither its receives nor its revocations touch them. All but {@link #deliverAll} need the engine's lock.
 */
final class PostOffice implements Handler {
    enum Subject {
        EPOCH_LOG,
        PROBE,
        DEADLOCK
    }

    interface Writer {
        void write(DataOutput out) throws IOException;
    }

    interface Reader {
        void read(int sender, DataInput in) throws IOException;
    }

    private static final class Peer {
        ByteArrayOutputStream arriving = new ByteArrayOutputStream();
        long lettersSent;
        long receipts;
    }

    private final Engine engine;
    private final Context context;
    private final Map<Integer, Peer> peers = new HashMap<>();
    private final Map<Subject, Reader> readers = new EnumMap<>(Subject.class);
    private long recordsTaken;

    PostOffice(Contexts contexts) {
        engine = contexts.engine();
        context = contexts.open(Contexts.CHECK_ID, contexts.membership().job());
        context.setHandler(this);
    }

    /** The reader runs under the engine's lock. */
    void subscribe(Subject subject, Reader reader) {
        readers.put(subject, reader);
    }

    /** How many records have come to this rank that were neither a checker's nor a heartbeat. */
    long programRecordsTaken() {
        return context.contexts().recordsTaken() - recordsTaken;
    }

    void send(int rank, Subject subject, Writer writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeUTF(subject.name());
            writer.write(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        byte[] letter = bytes.toByteArray();
        for (int sent = 0; sent < letter.length; sent += RecordFormat.MAX_DATA_BYTES) {
            int end = Math.min(letter.length, sent + RecordFormat.MAX_DATA_BYTES);
            context.newRecord(rank, RecordType.CHECK)
                    .set(Letter.IS_LAST_PART, end == letter.length)
                    .send(Arrays.copyOfRange(letter, sent, end));
        }
        peer(rank).lettersSent++;
    }

    /** Sends a letter to each of some ranks, and waits until they have read it, or died, or it no longer matters. */
    void deliverAll(Subject subject, Map<Integer, Writer> letters, BooleanSupplier isMoot) {
        engine.runLocked(() -> {
            letters.forEach((rank, writer) -> send(rank, subject, writer));
            for (int rank : letters.keySet()) {
                Peer peer = peer(rank);
                long sent = peer.lettersSent;
                try (Wait wait = context.await("another rank's checker", rank)) {
                    while (peer.receipts < sent && !context.isDead(rank) && !isMoot.getAsBoolean()) {
                        wait.pause();
                    }
                }
            }
        });
    }

    @Override
    public boolean onRecord(int rank, RecordType type, Incoming record) {
        record.require(type == RecordType.CHECK, "a type that the checker does not know");
        recordsTaken++;
        Peer peer = peer(rank);
        if (record.is(Letter.IS_RECEIPT)) {
            peer.receipts++;
            return true;
        }
        peer.arriving.writeBytes(record.dataArray());
        if (record.is(Letter.IS_LAST_PART)) {
            DataInput in = new DataInputStream(new ByteArrayInputStream(peer.arriving.toByteArray()));
            peer.arriving = new ByteArrayOutputStream();
            try {
                requireNonNull(readers.get(Subject.valueOf(in.readUTF()))).read(rank, in);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            context.newRecord(rank, RecordType.CHECK)
                    .set(Letter.IS_RECEIPT, true)
                    .send();
        }
        return true;
    }

    private Peer peer(int rank) {
        return peers.computeIfAbsent(rank, _ -> new Peer());
    }
}
