package dev.oriel.message;

import static dev.oriel.group.Contexts.RANK_BITS;

import dev.oriel.Communicator;
import dev.oriel.group.Context;
import dev.oriel.group.Handler;
import dev.oriel.progress.Wait;
import dev.oriel.wire.Codec;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.MessageRecords.Chunk;
import dev.oriel.wire.MessageRecords.ClearToSend;
import dev.oriel.wire.MessageRecords.Credit;
import dev.oriel.wire.MessageRecords.Eager;
import dev.oriel.wire.MessageRecords.MessageRead;
import dev.oriel.wire.MessageRecords.MessageRkey;
import dev.oriel.wire.MessageRecords.Raise;
import dev.oriel.wire.MessageRecords.ReadyToSend;
import dev.oriel.wire.RecordFormat;
import dev.oriel.wire.RecordType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.agrona.collections.Long2ObjectHashMap;

/** A communicator's messages under way. It hands each record and event to the transfers that it concerns. */
public final class Messages implements Handler {

    final Context context;
    final TagSpace programSpace;
    final TagSpace collectiveSpace;
    private final Long2ObjectHashMap<Send> sends = new Long2ObjectHashMap<>();
    private final Long2ObjectHashMap<Receive> filling = new Long2ObjectHashMap<>();

    /** The transfers that have a future. No thread waits for them, so each event checks them. */
    final Set<Transfer> watched = new LinkedHashSet<>();

    private long lastRendezvous;

    public Messages(Context context, int eagerBytes) {
        this.context = context;
        programSpace = new TagSpace(context, false, eagerBytes);
        collectiveSpace = new TagSpace(context, true, Math.min(eagerBytes, RecordFormat.MAX_DATA_BYTES));
    }

    static CancellationException cancellation(Context context) {
        return new CancellationException(
                context.cannot("receive") + "the receive was cancelled, or its communicator closed");
    }

    @Override
    public boolean onRecord(int member, RecordType type, Incoming record) {
        switch (type) {
            case MESSAGE, READY_TO_SEND -> {
                boolean eager = type == RecordType.MESSAGE;
                return spaceOf(record, eager ? Eager.IS_COLLECTIVE : ReadyToSend.IS_COLLECTIVE)
                        .onMessage(member, record, eager);
            }
            case CREDIT -> spaceOf(record, Credit.IS_COLLECTIVE).credit.use(member, -record.getInt(Credit.BYTES));
            case RAISE -> spaceOf(record, Raise.IS_COLLECTIVE).onRaise(member, record);
            case CLEAR_TO_SEND, MESSAGE_READ -> toSend(member, type, record);
            case DATA, MESSAGE_RKEY -> toReceive(member, type, record);
            default -> record.require(false, "a type that is not for communicators");
        }
        return true;
    }

    @Override
    public void onDeath(int member) {
        programSpace.dropRendezvousFrom(member);
        checkAll();
    }

    @Override
    public void onDeparture(int member) {
        checkAll();
    }

    @Override
    public void onRevoked() {
        dropUnmatched(() -> context.revoked("receive"));
        checkAll();
    }

    @Override
    public boolean isBusy() {
        return !sends.isEmpty();
    }

    @Override
    public void onReleased() {
        checkAll();
    }

    /** Cancels unmatched receives, and waits for messages that are moving or that a subscription has taken. */
    @Override
    public void close() {
        try (Wait wait = context.await("a message that is on its way", -1)) {
            for (Receive receive : programSpace.matcher.receives()) {
                if (receive.subscriber != null) {
                    receive.subscriber.finish(wait);
                }
            }
            dropUnmatched(() -> cancellation(context));
            while (!filling.isEmpty() && !context.engine().isHalted()) {
                wait.pause();
                dropUnmatched(() -> cancellation(context));
            }
        }
    }

    long register(Send send) {
        sends.put(++lastRendezvous, send);
        return lastRendezvous;
    }

    void unregister(Send send) {
        sends.remove(send.rendezvous);
        if (!isBusy()) {
            context.onIdle();
        }
    }

    void register(Receive receive) {
        filling.put(keyOf(receive.peer, receive.rendezvous), receive);
        receive.check();
    }

    void unregister(Receive receive) {
        filling.remove(keyOf(receive.peer, receive.rendezvous));
    }

    // A record for an unknown transfer is dropped: that has failed here, for a reason that the other end learns too.

    private void toSend(int member, RecordType type, Incoming record) {
        Send send = sends.get(
                record.getLong(type == RecordType.CLEAR_TO_SEND ? ClearToSend.RENDEZVOUS : MessageRead.RENDEZVOUS));
        if (send != null) {
            record.require(send.peer == member, "another rank's rendezvous");
            if (type == RecordType.CLEAR_TO_SEND) {
                send.onClearToSend(record);
            } else {
                send.onRead(record);
            }
        } else if (type == RecordType.CLEAR_TO_SEND && !context.isRevoked() && !context.hasDead()) {
            // A collective has withdrawn its send, and a receiver that is past the call check would wait for ever.
            context.newRecord(member, RecordType.DATA)
                    .set(Chunk.RENDEZVOUS, record.getLong(ClearToSend.RENDEZVOUS))
                    .set(Chunk.SOURCE_LOST, true)
                    .send();
        }
    }

    private void toReceive(int member, RecordType type, Incoming record) {
        long rendezvous = record.getLong(type == RecordType.DATA ? Chunk.RENDEZVOUS : MessageRkey.RENDEZVOUS);
        Receive receive = filling.get(keyOf(member, rendezvous));
        if (receive != null && type == RecordType.DATA) {
            receive.onData(record);
        } else if (receive != null) {
            receive.onRkey(record);
        } else if (type == RecordType.MESSAGE_RKEY) {
            context.newRecord(member, RecordType.MESSAGE_READ)
                    .set(MessageRead.RENDEZVOUS, rendezvous)
                    .send();
        } else if (rendezvous == UnexpectedMessage.EAGER) {
            programSpace.onRest(member, record);
        }
    }

    private void dropUnmatched(Supplier<RuntimeException> cause) {
        for (TagSpace space : List.of(programSpace, collectiveSpace)) {
            space.matcher.takeAll(Communicator.ANY_SOURCE, Communicator.ANY_TAG);
            for (Receive receive : space.matcher.receives()) {
                if (receive.subscriber != null) {
                    receive.subscriber.cancel();
                } else {
                    receive.withdraw(cause.get());
                }
            }
        }
    }

    private void checkAll() {
        List<Transfer> all = new ArrayList<>(watched);
        all.addAll(sends.values());
        all.addAll(filling.values());
        all.forEach(Transfer::check);
        wakeAll();
    }

    /** A thread that waits for a dormant transfer or probes sleeps through traffic, and must now look for itself. */
    private void wakeAll() {
        sends.values().forEach(Transfer::wake);
        programSpace.matcher.wakeAll();
        collectiveSpace.matcher.wakeAll();
    }

    private TagSpace spaceOf(Incoming record, Codec.Field isCollective) {
        return record.is(isCollective) ? collectiveSpace : programSpace;
    }

    private static long keyOf(int member, long rendezvous) {
        return rendezvous << RANK_BITS | member;
    }
}
