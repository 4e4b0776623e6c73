package dev.oriel.window.path.mapped;

import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.window.memory.Notice;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Opcode;
import dev.oriel.window.path.PathLock;
import dev.oriel.window.path.records.RecordPath;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * To a member on this host that must apply some operations itself: all of them if its memory cannot be mapped or has been recalled, or the
 * atomic ones if they go through its card. Those are records in a ring. Synchronisation is still by stores, which would
 * pass them.
 */
public final class RingPath extends RecordPath {
    private final MappedPath mapped;
    private boolean mapsData;
    private boolean mapsAtomics;

    public RingPath(
            Parts parts,
            int member,
            List<RecordPath> touched,
            MappedPath mapped,
            boolean mapsData,
            boolean mapsAtomics) {
        super(parts, member, touched);
        this.mapped = mapped;
        this.mapsData = mapsData;
        this.mapsAtomics = mapsAtomics;
    }

    @Override
    public @Nullable Request move(
            Opcode opcode,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long bytes,
            boolean wantsRequest) {
        return mapsData
                ? mapped.move(opcode, offset, targetType, local, localType, bytes, wantsRequest)
                : super.move(opcode, offset, targetType, local, localType, bytes, wantsRequest);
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
            boolean async) {
        return mapsAtomics
                ? mapped.accumulate(
                        offset, targetType, source, sourceType, result, resultType, bytes, element, op, async)
                : super.accumulate(
                        offset, targetType, source, sourceType, result, resultType, bytes, element, op, async);
    }

    @Override
    public void onAnswer(RecordType type, Incoming record) {
        if (type == RecordType.KEY_RECALLED) {
            mapsData = false;
            mapsAtomics = false;
        }
        super.onAnswer(type, record);
    }

    @Override
    public void putBeforeSignal(long offset, MemorySegment source) {
        move(Opcode.PUT, offset, null, source, null, source.byteSize(), false);
    }

    @Override
    public long word(Opcode opcode, long offset, Element element, Op op, long operand, long expected) {
        return (opcode.isAtomic() ? mapsAtomics : mapsData)
                ? mapped.word(opcode, offset, element, op, operand, expected)
                : super.word(opcode, offset, element, op, operand, expected);
    }

    @Override
    public void flush(Flush depth, String call) {
        super.flush(depth == Flush.LOCAL ? depth : Flush.REMOTE, call);
    }

    /** A completion says how many records the member must have applied before it counts. */
    @Override
    public void tell(Notice notice, long count) {
        if (notice == Notice.COMPLETE) {
            mapped.queue().control.set(Slot.RECORDS_ANNOUNCED.of(context.self()), outstanding.recordsSent());
            outstanding.channel.push();
        }
        mapped.tell(notice, count);
    }

    @Override
    public void signal(int signal, String call) {
        if (outstanding.unconfirmedRecords() > 0) {
            super.signal(signal, call);
        } else {
            mapped.signal(signal, call);
        }
    }

    @Override
    public PathLock lock() {
        return mapped;
    }
}
