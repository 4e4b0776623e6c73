package dev.oriel.window.path;

import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.group.Context;
import dev.oriel.window.memory.ControlBlock.Slot;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The path to a member on this host that must apply some operations itself: all of them if its memory cannot be mapped,
 * or the atomic ones if they go through its NIC. Those travel as records, in the ring in shared memory.
 *
 * <p>The member may withdraw exposed memory at any time. So each access through the mapping is counted in its control
 * block, and it waits for those under way.
 */
record RingPath(MappedPath mapped, RemotePath ring, Outstanding outstanding, boolean mapsData, boolean mapsAtomics)
        implements Path {

    @Override
    public @Nullable Request move(
            Opcode opcode,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long bytes,
            Completion completion) {
        if (!mapsData) {
            return ring.move(opcode, offset, targetType, local, localType, bytes, completion);
        }
        try {
            try {
                enter(opcode.call);
                return mapped.move(opcode, offset, targetType, local, localType, bytes, completion);
            } finally {
                exit(opcode.call);
            }
        } catch (StackOverflowError | OutOfMemoryError e) {
            mapped.engine().lockFree.failure = e;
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
            Completion completion) {
        if (!mapsAtomics) {
            return ring.accumulate(
                    offset, targetType, source, sourceType, result, resultType, bytes, element, op, completion);
        }
        try {
            try {
                enter("accumulate");
                return mapped.accumulate(
                        offset, targetType, source, sourceType, result, resultType, bytes, element, op, completion);
            } finally {
                exit("accumulate");
            }
        } catch (StackOverflowError | OutOfMemoryError e) {
            mapped.engine().lockFree.failure = e;
            throw e;
        }
    }

    @Override
    public long word(Opcode opcode, long offset, Element element, Op op, long operand, long expected) {
        if (!(opcode.isAtomic() ? mapsAtomics : mapsData)) {
            return ring.word(opcode, offset, element, op, operand, expected);
        }
        try {
            try {
                enter(opcode.call);
                return mapped.word(opcode, offset, element, op, operand, expected);
            } finally {
                exit(opcode.call);
            }
        } catch (StackOverflowError | OutOfMemoryError e) {
            mapped.engine().lockFree.failure = e;
            throw e;
        }
    }

    /** A notice is a store, which could pass the records. So a completion also says how many were sent. */
    @Override
    public void tell(Slot notice, long count) {
        if (notice == Slot.COMPLETES) {
            mapped.atomics()
                    .control()
                    .set(Slot.RECORDS_ANNOUNCED.of(outstanding.context.self()), outstanding.recordsSent);
            outstanding.channel.push();
        }
        mapped.tell(notice, count);
    }

    @Override
    public void signal(int signal, String call) {
        if (outstanding.unconfirmedRecords() > 0) {
            ring.signal(signal, call);
        } else {
            mapped.signal(signal, call);
        }
    }

    private void enter(String call) {
        if (!mapped.atomics().control().enterExposed(outstanding.context.self())) {
            throw withdrawn(call);
        }
    }

    private void exit(String call) {
        if (!mapped.atomics().control().exitExposed(outstanding.context.self())) {
            throw withdrawn(call);
        }
    }

    private RuntimeException withdrawn(String call) {
        Context context = outstanding.context;
        return context.engine().locked(() -> {
            // The cause may be a revocation or a death whose news has arrived but has not been read.
            context.engine().poll();
            context.requireAlive(outstanding.target, call);
            return context.left(outstanding.target, call);
        });
    }
}
