package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Message;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.Subscription;
import dev.oriel.datatype.CompiledType;
import dev.oriel.engine.Context;
import dev.oriel.engine.Engine;
import dev.oriel.message.Mailbox;
import dev.oriel.message.Messages;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Optional;
import java.util.function.Consumer;

/** A communicator's calls for messages. */
abstract class MessageCalls implements Communicator {
    final Context context;
    final Engine engine;
    final Messages messages;
    private final Mailbox mailbox;

    MessageCalls(Context context, int eagerBytes) {
        this.context = context;
        engine = context.engine();
        messages = new Messages(context, eagerBytes);
        mailbox = new Mailbox(messages);
    }

    @Override
    public final void send(int rank, int tag, MemorySegment source) {
        mailbox.send(rank, tag, source, null);
    }

    @Override
    public final void send(int rank, int tag, MemorySegment source, Datatype type) {
        mailbox.send(rank, tag, source, CompiledType.of(type));
    }

    @Override
    public final Status receive(int rank, int tag, MemorySegment destination) {
        return mailbox.receive(rank, tag, destination, null);
    }

    @Override
    public final Status receive(int rank, int tag, MemorySegment destination, Datatype type) {
        return mailbox.receive(rank, tag, destination, CompiledType.of(type));
    }

    @Override
    public final Message receive(int rank, int tag, SegmentAllocator allocator) {
        return mailbox.receive(rank, tag, allocator);
    }

    @Override
    public final Request sendAsync(int rank, int tag, MemorySegment source) {
        return mailbox.sendAsync(rank, tag, source, null);
    }

    @Override
    public final Request sendAsync(int rank, int tag, MemorySegment source, Datatype type) {
        return mailbox.sendAsync(rank, tag, source, CompiledType.of(type));
    }

    @Override
    public final Request receiveAsync(int rank, int tag, MemorySegment destination) {
        return mailbox.receiveAsync(rank, tag, destination, null);
    }

    @Override
    public final Request receiveAsync(int rank, int tag, MemorySegment destination, Datatype type) {
        return mailbox.receiveAsync(rank, tag, destination, CompiledType.of(type));
    }

    @Override
    public final Status probe(int rank, int tag) {
        return mailbox.probe(rank, tag);
    }

    @Override
    public final Optional<Status> tryProbe(int rank, int tag) {
        return mailbox.tryProbe(rank, tag);
    }

    @Override
    public final Subscription subscribe(int rank, int tag, Consumer<Message> handler) {
        return mailbox.subscribe(rank, tag, handler);
    }
}
