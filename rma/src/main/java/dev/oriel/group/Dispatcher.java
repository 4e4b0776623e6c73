package dev.oriel.group;

import dev.oriel.Route;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Task;
import dev.oriel.transport.DamagedRecordException;
import dev.oriel.transport.Landing;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;

/** Takes fragments apart and hands each record to its handler. A rank that sends a damaged one is cut off. */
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
        if (membership.isDead(rank) || engine.isStopped()) {
            membership.tellOfItsDeath(rank);
            return bytes;
        }
        Channel channel = engine.channels().to(rank);
        channel.heard = true;
        int consumed = 0;
        try {
            while (consumed < bytes && !membership.isDead(rank) && !engine.isStopped()) {
                int recordBytes = record.wrap(buffer, offset + consumed, bytes - consumed);
                record.require(!channel.expectedPayload().expectsPayload(), "a payload missing before it");
                if (!dispatch(rank, channel)) {
                    return consumed;
                }
                consumed += recordBytes;
            }
        } catch (DamagedRecordException e) {
            verdicts.onDamagedRecord(rank, e);
        }
        engine.counters().fragmentsReceived++;
        // Answers leave before the transport spends another system call on looking for more.
        channel.tryPush();
        return bytes;
    }

    private boolean dispatch(int rank, Channel channel) {
        RecordType type = record.type();
        switch (type) {
            case HEARTBEAT -> verdicts.heartbeats().onHeartbeat(channel);
            case ECHO -> verdicts.heartbeats().onEcho(channel);
            case RELAY -> verdicts.onRelay(rank, record);
            case UNREACHABLE -> verdicts.onUnreachable(record);
            case DEATH -> membership.onDeathNotice(record);
            case TRANSPORT_NOTE -> {
                record.require(engine.topology().routeTo(rank) == Route.RDMA && record.dataBytes() > 0, "a stray note");
                engine.channels().deliverNote(rank, record.dataArray());
            }
            case JOB_ENDED -> membership.onJobEnded();
            default -> {
                return contexts.dispatch(rank, type, record);
            }
        }
        return true;
    }

    @Override
    public void onPayloadStart(int rank, long bytes, Landing landing) {
        try {
            engine.channels().to(rank).expectedPayload().startPayload(bytes, landing);
        } catch (DamagedRecordException e) {
            verdicts.onDamagedRecord(rank, e);
        }
    }

    @Override
    public void onPayloadEnd(int rank, boolean intact) {
        engine.channels().to(rank).expectedPayload().endPayload(rank, intact);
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
    public void onLinkLost(int rank, String cause) {
        verdicts.onLinkLost(rank, LinkLoss.CARD_ERROR, cause);
    }

    @Override
    public void onLinkLost(int rank, LinkLoss evidence, String cause) {
        engine.channels().farewells().onLinkLost(rank);
        if (!engine.channels().hasSideChannel(rank)) {
            verdicts.onLinkLost(rank, evidence, cause);
            return;
        }
        // The side channel's end may outrun what came by RDMA: the last fragments, or a better cause.
        engine.addTask(() -> {
            engine.channels().pollRdma(this);
            verdicts.onLinkLost(rank, evidence, cause);
            return Task.DONE;
        });
    }
}
