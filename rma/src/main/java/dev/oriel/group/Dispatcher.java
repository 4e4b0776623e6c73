package dev.oriel.group;

import dev.oriel.Route;
import dev.oriel.failure.Membership;
import dev.oriel.failure.Verdicts;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Task;
import dev.oriel.transport.DamagedRecordException;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.ZeroCopyDestination;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;

/** Hands each record of a fragment to its handler, and each lost link to {@link Verdicts}. */
final class Dispatcher implements Receiver {
    private final Engine engine;
    private final Contexts contexts;
    private final Membership membership;
    private final Verdicts verdicts;
    private final Incoming record = new Incoming();
    private boolean warnedOfFallback;

    Dispatcher(Contexts contexts, Verdicts verdicts) {
        this.verdicts = verdicts;
        this.contexts = contexts;
        engine = contexts.engine();
        membership = contexts.membership();
    }

    @Override
    public int onFragment(int rank, MemorySegment buffer, long offset, int bytes) {
        if (membership.isDead(rank) || engine.isHalted()) {
            membership.tellOfItsDeath(rank);
            return bytes;
        }
        Channel channel = engine.channels().to(rank);
        channel.heard = true;
        int consumed = 0;
        try {
            while (consumed < bytes && !membership.isDead(rank) && !engine.isHalted()) {
                int recordBytes = record.wrap(buffer, offset + consumed, bytes - consumed);
                record.require(!channel.zeroCopyReceive().isExpected(), "zero-copy data missing before it");
                if (!dispatch(rank, channel)) {
                    return consumed;
                }
                consumed += recordBytes;
            }
        } catch (DamagedRecordException e) {
            verdicts.onDamagedRecord(rank, e);
        }
        engine.counters().fragmentsReceived++;
        // Answers are sent before the transport spends another system call on looking for more.
        channel.tryPush();
        return bytes;
    }

    private boolean dispatch(int rank, Channel channel) {
        RecordType type = record.type();
        if (type == RecordType.TRANSPORT_NOTE) {
            record.require(engine.topology().routeTo(rank) == Route.RDMA && record.dataBytes() > 0, "a stray note");
            engine.channels().deliverNote(rank, record.dataArray());
            return true;
        }
        return verdicts.tryTake(channel, record) || contexts.dispatch(rank, type, record);
    }

    @Override
    public void onZeroCopyStart(int rank, long bytes, ZeroCopyDestination destination) {
        try {
            engine.channels().to(rank).zeroCopyReceive().start(bytes, destination);
        } catch (DamagedRecordException e) {
            verdicts.onDamagedRecord(rank, e);
        }
    }

    @Override
    public void onZeroCopyEnd(int rank, boolean intact) {
        engine.channels().to(rank).zeroCopyReceive().end(rank, intact);
    }

    @Override
    public void onUnusable(int rank, String cause) {
        if (rank == engine.rank() || !engine.topology().isAutomatic()) {
            verdicts.onLinkLost(rank, LinkLoss.UNREACHABLE, cause);
            return;
        }
        if (!warnedOfFallback && engine.rank() < rank) {
            warnedOfFallback = true;
            engine.log(Level.WARNING, "uses TCP to reach rank " + rank + ", since RDMA failed: " + cause);
        }
        engine.addTask(() -> engine.channels().tryFallBack(rank) ? Task.DONE : Task.IDLE);
    }

    @Override
    public void onLinkLost(int rank, LinkLoss evidence, String cause) {
        if (evidence == LinkLoss.NIC_ERROR) {
            verdicts.onLinkLost(rank, evidence, cause);
            return;
        }
        engine.channels().lingering().onLinkLost(rank);
        if (!engine.channels().hasSideChannel(rank)) {
            verdicts.onLinkLost(rank, evidence, cause);
            return;
        }
        // The TCP side channel may close before RDMA has delivered the last fragments, which may give the cause.
        engine.addTask(() -> {
            engine.channels().pollRdma(this);
            verdicts.onLinkLost(rank, evidence, cause);
            return Task.DONE;
        });
    }
}
