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
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * To a member on this host that must apply some operations itself: all of them if its memory cannot be mapped, or the
 * atomic ones if they go through its card. Those are records in a ring. Synchronisation is still by stores, which would
 * pass them.
 *
 * <p>The member may withdraw exposed memory at any time. So each access through the mapping is counted in its control
 * block, and it waits for those under way.
 */
public final class RingPath extends RecordPath {
    private final MappedPath mapped;
    private final boolean mapsData;
    private final boolean mapsAtomics;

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
        if (!mapsData) {
            return super.move(opcode, offset, targetType, local, localType, bytes, wantsRequest);
        }
        try {
            try {
                enter(opcode.call);
                return mapped.move(opcode, offset, targetType, local, localType, bytes, wantsRequest);
            } finally {
                exit(opcode.call);
            }
        } catch (StackOverflowError | OutOfMemoryError e) {
            context.engine().lockFree.failure = e;
            throw e;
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
            boolean async) {
        if (!mapsAtomics) {
            return super.accumulate(
                    offset, targetType, source, sourceType, result, resultType, bytes, element, op, async);
        }
        try {
            try {
                enter("accumulate");
                return mapped.accumulate(
                        offset, targetType, source, sourceType, result, resultType, bytes, element, op, async);
            } finally {
                exit("accumulate");
            }
        } catch (StackOverflowError | OutOfMemoryError e) {
            context.engine().lockFree.failure = e;
            throw e;
        }
    }

    @Override
    public void putBeforeSignal(long offset, MemorySegment source) {
        move(Opcode.PUT, offset, null, source, null, source.byteSize(), false);
    }

    @Override
    public long word(Opcode opcode, long offset, Element element, Op op, long operand, long expected) {
        if (!(opcode.isAtomic() ? mapsAtomics : mapsData)) {
            return super.word(opcode, offset, element, op, operand, expected);
        }
        try {
            try {
                enter(opcode.call);
                return mapped.word(opcode, offset, element, op, operand, expected);
            } finally {
                exit(opcode.call);
            }
        } catch (StackOverflowError | OutOfMemoryError e) {
            context.engine().lockFree.failure = e;
            throw e;
        }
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

    private void enter(String call) {
        if (!mapped.queue().control.enterExposed(context.self())) {
            throw withdrawn(call);
        }
    }

    private void exit(String call) {
        if (!mapped.queue().control.exitExposed(context.self())) {
            throw withdrawn(call);
        }
    }

    private RuntimeException withdrawn(String call) {
        return context.engine().locked(() -> {
            // A revocation or a death may be the cause, and be on its way.
            context.engine().poll();
            context.requireAlive(member, call);
            return context.left(member, call);
        });
    }
}
