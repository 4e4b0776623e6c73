package dev.oriel.message;

import dev.oriel.OrielException;
import dev.oriel.Route;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.spi.Consequences;
import dev.oriel.wire.Channel;
import dev.oriel.wire.MessageRecords.Chunk;
import dev.oriel.wire.MessageRecords.Eager;
import dev.oriel.wire.RecordFormat;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts transfers in one space of tags and waits for them. Its callers have checked their arguments. */
final class BlockingTransfers {
    /** A rendezvous copies shared memory once and not twice, so a raised eager limit does not hold for that. */
    private static final int MAX_EAGER_SHARED_BYTES = 16 * 1024;

    private final Messages messages;
    private final TagSpace space;
    private final Context context;
    private final Engine engine;
    private final List<Send> idleSends = new ArrayList<>();
    private final List<Receive> idleReceives = new ArrayList<>();

    BlockingTransfers(Messages messages, TagSpace space) {
        this.messages = messages;
        this.space = space;
        context = space.context;
        engine = context.engine();
    }

    /** Waits for room, and sends a small message that has credit. If it returns false, a rendezvous may start now. */
    boolean trySendEagerly(
            String call,
            int member,
            int tag,
            MemorySegment source,
            long base,
            @Nullable CompiledType type,
            long bytes) {
        Channel channel = awaitRoom(call, member, bytes);
        Subscriber handler = space.collective ? null : Subscriber.current();
        if (!isSmall(channel, bytes)
                || (bytes > MAX_EAGER_SHARED_BYTES && Send.sharedSource(channel, source, base, type, bytes) != null)
                || !(space.hasCredit(member, (int) bytes) || isAwaited(handler))) {
            return false;
        }
        int firstBytes = (int) Math.min(bytes, RecordFormat.MAX_DATA_BYTES);
        long at = channel.newRecord(RecordType.MESSAGE, context.id())
                .set(Eager.IS_COLLECTIVE, space.collective)
                .set(Eager.IS_FROM_HANDLER, handler != null)
                .set(Eager.TAG, tag)
                .set(Eager.REST_BYTES, (int) bytes - firstBytes)
                .begin(firstBytes);
        try {
            Packing.pack(source, type, base, channel.buffer(), at, firstBytes);
            space.spendCredit(member, (int) bytes);
            if (firstBytes < bytes) {
                writeRest(channel, source, base + firstBytes, type, (int) bytes - firstBytes);
            }
        } catch (InternalError fault) {
            throw Arguments.faulted(context, call, fault);
        }
        space.commit(channel);
        return true;
    }

    /** Waits until a message may be sent eagerly, or a rendezvous may start. */
    Channel awaitRoom(String call, int member, long bytes) {
        space.requirePresent(member, call);
        Channel channel = context.channelTo(member);
        Subscriber handler = space.collective ? null : Subscriber.current();
        if (mustWait(channel, member, bytes, handler)) {
            try (Wait wait = context.await("room to send", member)) {
                while (mustWait(channel, member, bytes, handler)) {
                    wait.pause();
                    space.requirePresent(member, call);
                }
            }
        }
        return channel;
    }

    /** Commits each record but the last. The lock is held throughout, so no other message comes between them. */
    private void writeRest(Channel channel, MemorySegment source, long base, @Nullable CompiledType type, int bytes) {
        for (int offset = 0; offset < bytes; offset += RecordFormat.MAX_DATA_BYTES) {
            channel.commit();
            int chunk = Math.min(bytes - offset, RecordFormat.MAX_DATA_BYTES);
            long at = channel.newRecord(RecordType.DATA, context.id())
                    .set(Chunk.BYTES, chunk)
                    .begin(chunk);
            try {
                Packing.pack(source, type, base + offset, channel.buffer(), at, chunk);
            } catch (IllegalStateException | InternalError memoryGone) {
                channel.newRecord(RecordType.DATA, context.id())
                        .set(Chunk.SOURCE_LOST, true)
                        .send();
                throw memoryGone;
            }
        }
    }

    /** Returns null if the message was sent eagerly, and otherwise a send that the caller must {@link #await}. */
    @Nullable
    Send startSend(
            String call,
            int member,
            int tag,
            MemorySegment source,
            long base,
            @Nullable CompiledType type,
            long bytes) {
        if (trySendEagerly(call, member, tag, source, base, type, bytes)) {
            return null;
        }
        Send send = idleSends.isEmpty() ? new Send(messages, space) : idleSends.removeLast();
        send.prepare(call, member, tag, engine.confinedViews().viewIfConfined(source), base, type, bytes);
        send.startRendezvous(false, false);
        return send;
    }

    /** Returns a receive that the caller must post or match, and then {@link #await}. */
    Receive newReceive(
            String call,
            int member,
            int tag,
            MemorySegment destination,
            long base,
            @Nullable CompiledType type,
            long bytes) {
        Receive receive = idleReceives.isEmpty() ? new Receive(messages, space) : idleReceives.removeLast();
        MemorySegment memory = engine.confinedViews().viewIfConfined(destination);
        receive.prepare(call, member, tag, memory, base, Packing.simplified(type), bytes);
        receive.elements = type;
        return receive;
    }

    /** Returns once nothing uses the transfer's memory. Its fields stay as they are until the lock is released. */
    void await(Transfer transfer, boolean interruptible) {
        if (!transfer.done) {
            String what = transfer instanceof Receive ? "a message" : "a message to be received";
            try (Wait wait = context.await(space == messages.programSpace ? what : transfer.call, transfer.peer)) {
                transfer.waiter = wait;
                wait.describeBy(transfer instanceof Receive receive ? receive : null);
                for (transfer.check(); !transfer.done && !transfer.isDetached(); transfer.check()) {
                    if (interruptible && transfer instanceof Receive receive && receive.isDormant()) {
                        withdrawIfInterrupted(receive, wait);
                    }
                    if (transfer instanceof Receive receive && receive.isCopying()) {
                        wait.stopPolling();
                        var _ = receive.copy();
                    } else if (!transfer.done) {
                        wait.ignoreTraffic(transfer.isDormant());
                        wait.pause();
                    }
                }
            } finally {
                transfer.waiter = null;
                if (!transfer.done && !transfer.isDetached()) {
                    transfer.abandon();
                }
            }
        }
        if (!transfer.done) {
            return;
        }
        transfer.release();
        if (transfer instanceof Receive receive) {
            idleReceives.add(receive);
        } else {
            idleSends.add((Send) transfer);
        }
        if (transfer.failure != null) {
            throw transfer.failure;
        }
    }

    /** Waits for a transfer that still uses the memory of a failed call, and returns what the call should throw. */
    RuntimeException awaitAfterFailure(@Nullable Transfer transfer, RuntimeException failure) {
        try {
            if (transfer != null) {
                await(transfer, false);
            }
            return failure;
        } catch (RuntimeException e) {
            // The loss of this rank's own buffer may be what made the other rank give up.
            return Consequences.find(e) == null && Consequences.find(failure) != null
                    ? FirstFailure.merge(e, failure)
                    : FirstFailure.merge(failure, e);
        }
    }

    /** A collective's receive is sure to come soon, so over TCP its eager messages may fill a whole fragment. */
    private boolean isSmall(Channel channel, long bytes) {
        return bytes <= space.eagerBytes
                || (space.collective
                        && space.eagerBytes > 0
                        && bytes <= RecordFormat.MAX_DATA_BYTES
                        && channel.route() == Route.TCP);
    }

    private boolean mustWait(Channel channel, int member, long bytes, @Nullable Subscriber handler) {
        return channel.isBackedUp()
                || (!isAwaited(handler)
                        && ((isSmall(channel, bytes) && space.awaitsCredit(member, (int) bytes))
                                || !space.mayStartRendezvous(member, handler != null)));
    }

    private static boolean isAwaited(@Nullable Subscriber handler) {
        return handler != null && handler.isAwaited();
    }

    private static void withdrawIfInterrupted(Receive receive, Wait wait) {
        try {
            wait.throwIfInterrupted();
        } catch (OrielException e) {
            receive.withdraw(e);
        }
    }
}
