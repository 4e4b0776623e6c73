package dev.oriel.message;

import dev.oriel.Status;
import java.lang.foreign.MemorySegment;

/** A message, or the offer of one, that came before its receive. It is queued under each pattern that matches it. */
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

    /** The sender's number for its offer, or {@link #EAGER}. */
    long offer;

    int dataBytes;
    /** Holds an eager message from its start, or the place of an offered one. */
    MemorySegment data = MemorySegment.NULL;

    Status status() {
        return new Status(source, tag, bytes);
    }
}
