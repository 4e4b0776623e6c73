package dev.oriel.window;

import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.datatype.Run;
import dev.oriel.memory.Buffers;
import dev.oriel.progress.Engine;
import dev.oriel.wire.Channel;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Puts and gets as records that the target applies. Long blocks travel as payloads, if the link takes them. */
final class FragmentMover implements Mover {
    private final Outstanding outstanding;
    private final @Nullable Scatter scatter;
    private final Engine engine;
    private final Channel channel;
    private final long context;
    private final Run run = new Run();
    private final Run localRun = new Run();

    FragmentMover(Outstanding outstanding, @Nullable Scatter scatter) {
        this.scatter = scatter;
        this.outstanding = outstanding;
        engine = outstanding.context.engine();
        channel = outstanding.channel;
        context = outstanding.context.id();
    }

    @Override
    public void put(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            long bytes,
            Faults faults) {
        if (scatter != null && bytes == Long.BYTES && targetType == null && sourceType == null) {
            scatter.put(offset, Words.load(source, 0, Long.BYTES));
            engine.counters().bytesCopied += bytes;
        } else if (mayUsePayloads(source, bytes) && Buffers.isConfined(source)) {
            try {
                putRuns(offset, targetType, engine.loans().lend(source), sourceType, bytes, faults);
            } finally {
                outstanding.settleSources();
            }
        } else {
            putRuns(offset, targetType, source, sourceType, bytes, faults);
        }
    }

    private void putRuns(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            long bytes,
            Faults faults) {
        for (long position = 0, chunk; position < bytes; position += chunk) {
            awaitTurn(position, false, "put");
            chunk = nextPayload(targetType, source, sourceType, position, bytes);
            if (chunk > 0) {
                outstanding.tellExtent(offset, targetType, chunk, bytes);
                Span.begin(channel, RecordType.PUT, context, Span.PAYLOAD, 0, offset, run, 0);
                outstanding.commitWithPayload(source, localRun.offset, chunk, faults);
            } else {
                chunk = nextRun(targetType, position, bytes);
                outstanding.tellExtent(offset, targetType, chunk, bytes);
                long at = Span.begin(channel, RecordType.PUT, context, 0, 0, offset, run, (int) chunk);
                Packing.pack(source, sourceType, position, channel.buffer(), at, chunk);
                outstanding.commit();
                engine.counters().bytesCopied += chunk;
            }
        }
    }

    @Override
    public void get(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment destination,
            @Nullable CompiledType destinationType,
            long bytes,
            Faults faults) {
        for (long position = 0, chunk; position < bytes; position += chunk) {
            awaitTurn(position, true, "get");
            chunk = nextPayload(targetType, destination, destinationType, position, bytes);
            if (chunk > 0) {
                outstanding.tellExtent(offset, targetType, chunk, bytes);
                Span.begin(channel, RecordType.GET, context, Span.PAYLOAD, 0, offset, run, 0);
                outstanding.commitRequest(destination, null, localRun.offset, chunk, true, faults);
            } else {
                chunk = nextRun(targetType, position, bytes);
                outstanding.tellExtent(offset, targetType, chunk, bytes);
                Span.begin(channel, RecordType.GET, context, 0, 0, offset, run, 0);
                outstanding.commitRequest(destination, destinationType, position, chunk, false, faults);
                engine.counters().bytesCopied += chunk;
            }
        }
    }

    private void awaitTurn(long position, boolean forReply, String call) {
        if (position > 0) {
            engine.letOthersIn();
        }
        outstanding.awaitRoom(forReply, call);
    }

    private boolean mayUsePayloads(MemorySegment local, long bytes) {
        return channel.prefersPayload(bytes) && local.isNative();
    }

    /** The size of the block that is contiguous on both sides, if that is worth a payload; else 0. */
    private long nextPayload(
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long position,
            long bytes) {
        if (!mayUsePayloads(local, bytes - position)) {
            return 0;
        }
        long limit = Math.min(bytes - position, Channel.MAX_PAYLOAD_BYTES);
        Packing.runAt(targetType, position, limit, run);
        Packing.runAt(localType, position, limit, localRun);
        run.blockBytes = Math.min(run.blockBytes, localRun.blockBytes);
        run.count = 1;
        return channel.prefersPayload(run.blockBytes) ? run.blockBytes : 0;
    }

    private long nextRun(@Nullable CompiledType targetType, long position, long bytes) {
        return Packing.runAt(targetType, position, Math.min(bytes - position, Span.MAX_BYTES), run);
    }
}
