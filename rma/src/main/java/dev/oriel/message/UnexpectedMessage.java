package dev.oriel.message;

import dev.oriel.Status;
import dev.oriel.wire.Incoming;
import java.lang.foreign.MemorySegment;

/** An eager message or a READY_TO_SEND that came before its receive. It is queued under each pattern that matches. */
final class UnexpectedMessage {
    static final long EAGER = 0;

    final KeyedQueues.Node<UnexpectedMessage> exact = new KeyedQueues.Node<>(this);
    final KeyedQueues.Node<UnexpectedMessage> bySource = new KeyedQueues.Node<>(this);
    final KeyedQueues.Node<UnexpectedMessage> byTag = new KeyedQueues.Node<>(this);
    final KeyedQueues.Node<UnexpectedMessage> byAge = new KeyedQueues.Node<>(this);

    long order;
    int source;
    int tag;
    boolean isFromHandler;
    long bytes;

    /** The sender's number for the rendezvous, or {@link #EAGER}. */
    long rendezvous;

    int dataBytes;
    /** Holds an eager message, or the shared source of a rendezvous. */
    MemorySegment data = MemorySegment.NULL;

    void append(Incoming record) {
        MemorySegment.copy(record.buffer(), record.dataOffset(), data, dataBytes, record.dataBytes());
        dataBytes += record.dataBytes();
    }

    Status status() {
        return new Status(source, tag, bytes);
    }
}
