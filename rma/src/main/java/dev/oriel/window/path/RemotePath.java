package dev.oriel.window.path;

import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Section;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.window.memory.Parts;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.Count;
import dev.oriel.wire.WindowRecords.Signal;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The path to a member on another host, and the part of a {@link RingPath} that sends records. An operation goes by
 * RDMA if it can, and otherwise as records, which the member applies in order. Notices and signals are records, which
 * the link orders after the data.
 */
final class RemotePath implements Path {
    /** Copying this much into the signal's fragment costs less than an RDMA write and its two packets. */
    private static final long MAX_BYTES_WITH_SIGNAL = 512;

    private final Engine engine;
    private final Outstanding outstanding;
    private final RecordOperations records;
    private final RdmaOperations rdma;

    RemotePath(Parts parts, Outstanding outstanding) {
        this.outstanding = outstanding;
        engine = parts.context.engine();
        records = new RecordOperations(parts, outstanding);
        rdma = new RdmaOperations(parts, outstanding);
    }

    @Override
    public @Nullable Request move(
            Opcode opcode,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long bytes,
            Completion completion) {
        Section section = engine.lock();
        try {
            Faults faults = outstanding.faultsFor(completion);
            MemorySegment view = opcode.fetches ? engine.confinedViews().viewIfConfined(local) : local;
            try {
                boolean joinsSignal = completion == Completion.SIGNAL && bytes <= MAX_BYTES_WITH_SIGNAL;
                if (joinsSignal || !rdma.tryMove(opcode, offset, targetType, view, localType, bytes, faults)) {
                    records.move(opcode, offset, targetType, view, localType, bytes, faults);
                }
            } finally {
                awaitIfConfined(opcode.fetches ? local : null);
            }
            return completion == Completion.REQUEST ? outstanding.newRequest(bytes, faults, opcode.fetches) : null;
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    @Override
    public @Nullable Request accumulate(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            long bytes,
            Element element,
            Op op,
            Completion completion) {
        Section section = engine.lock();
        try {
            Faults faults = outstanding.faultsFor(completion);
            MemorySegment view = result == null ? null : engine.confinedViews().viewIfConfined(result);
            try {
                if (!rdma.tryAccumulate(offset, targetType, source, sourceType, view, resultType, bytes, op)) {
                    records.accumulate(
                            offset, targetType, source, sourceType, view, resultType, bytes, element, op, faults);
                }
            } finally {
                awaitIfConfined(result);
            }
            return completion == Completion.REQUEST ? outstanding.newRequest(bytes, faults, result != null) : null;
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    @Override
    public long word(Opcode opcode, long offset, Element element, Op op, long operand, long expected) {
        Section section = engine.lock();
        try {
            Rkeys.Rkey rkey = rdma.rkeyFor(opcode, offset, null, element.bytes());
            return rkey != null
                    ? rdma.word(rkey, opcode, offset, element.bytes(), op, operand, expected)
                    : records.word(opcode, offset, element, op, operand, expected);
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    @Override
    public void tell(Slot notice, long count) {
        outstanding
                .newRecord(RecordType.COUNT)
                .set(Count.NOTICE, notice)
                .set(Count.VALUE, count)
                .send();
    }

    @Override
    public void signal(int signal, String call) {
        outstanding.awaitRoom(false, call);
        outstanding.newRecord(RecordType.SIGNAL).set(Signal.NUMBER, signal).begin(0);
        outstanding.commit();
        outstanding.channel.push();
        outstanding.awaitSources(call);
    }

    /** The thread that polls fills a confined destination through a view, so the call must wait until it is full. */
    private void awaitIfConfined(@Nullable MemorySegment destination) {
        if (destination != null && Buffers.isConfined(destination)) {
            outstanding.settle();
            outstanding.context.requireAlive(outstanding.target, "fetch");
        }
    }
}
