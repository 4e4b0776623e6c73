package dev.oriel.check;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import dev.oriel.engine.Channel;
import dev.oriel.engine.Context;
import dev.oriel.engine.Contexts;
import dev.oriel.engine.Engine;
import dev.oriel.engine.Handler;
import dev.oriel.engine.Incoming;
import dev.oriel.engine.RecordType;
import dev.oriel.engine.Records;
import dev.oriel.engine.Wait;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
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

    // What a record holds.
    private static final int PART = 0;
    private static final int LAST_PART = 1;
    private static final int RECEIPT = 2;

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

    PostOffice(Engine engine) {
        this.engine = engine;
        context = engine.contexts().open(Contexts.CHECK_ID, engine.membership().job());
        context.setHandler(this);
    }

    /** The reader runs under the engine's lock. */
    void subscribe(Subject subject, Reader reader) {
        readers.put(subject, reader);
    }

    /** How many records have come to this rank that were neither a checker's nor a heartbeat. */
    long programRecordsTaken() {
        return engine.contexts().recordsTaken() - recordsTaken;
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
        Channel channel = context.channelTo(rank);
        for (int sent = 0; sent < letter.length; ) {
            int length = Math.min(letter.length - sent, Records.MAX_DATA_BYTES);
            int detail = sent + length == letter.length ? LAST_PART : PART;
            long at = channel.begin(RecordType.CHECK, context.id(), 0, detail, 0, 0, length);
            MemorySegment.copy(letter, sent, channel.buffer(), JAVA_BYTE, at, length);
            channel.commit();
            sent += length;
        }
        channel.push();
        peer(rank).lettersSent++;
    }

    /** Sends a letter to each of some ranks, and waits until they have read it, or died, or it no longer matters. */
    void deliverAll(Subject subject, Map<Integer, Writer> letters, BooleanSupplier isMoot) {
        engine.lock();
        try {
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
        } finally {
            engine.unlock();
        }
    }

    @Override
    public boolean onRecord(int rank, RecordType type, Incoming record) {
        record.require(type == RecordType.CHECK, "a type that the checker does not know");
        recordsTaken++;
        Peer peer = peer(rank);
        if (record.detail() == RECEIPT) {
            peer.receipts++;
            return true;
        }
        peer.arriving.writeBytes(record.dataArray());
        if (record.detail() == LAST_PART) {
            DataInput in = new DataInputStream(new ByteArrayInputStream(peer.arriving.toByteArray()));
            peer.arriving = new ByteArrayOutputStream();
            try {
                requireNonNull(readers.get(Subject.valueOf(in.readUTF()))).read(rank, in);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            context.send(rank, RecordType.CHECK, RECEIPT, 0, 0);
        }
        return true;
    }

    private Peer peer(int rank) {
        return peers.computeIfAbsent(rank, _ -> new Peer());
    }
}
