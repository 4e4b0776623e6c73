package dev.oriel.window.path.records;

import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.group.Context;
import dev.oriel.memory.Buffers;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Section;
import dev.oriel.window.memory.Notice;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Opcode;
import dev.oriel.window.path.Path;
import dev.oriel.window.path.PathLock;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.Count;
import dev.oriel.wire.WindowRecords.Fault;
import dev.oriel.wire.WindowRecords.Signal;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Everything as records on one ordered stream, so nothing passes what was sent before it. */
public class RecordPath implements Path {
    public final int member;
    public final Outstanding outstanding;

    protected final Context context;
    protected final RecordLock queuedLock;

    private final Engine engine;
    protected final RecordOperations operations;

    public RecordPath(Parts parts, int member, List<RecordPath> touched) {
        this(parts, member, touched, RecordOperations::new);
    }

    /** It adds itself to the list of the touched when it has something to flush. */
    protected RecordPath(
            Parts parts, int member, List<RecordPath> touched, BiFunction<Parts, Outstanding, RecordOperations> kind) {
        this.member = member;
        context = parts.context;
        engine = context.engine();
        outstanding = new Outstanding(context, member, () -> touched.add(this));
        operations = kind.apply(parts, outstanding);
        queuedLock = new RecordLock(context, member);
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
        Section section = engine.lock();
        try {
            Faults faults = outstanding.faultsFor(wantsRequest);
            MemorySegment lent = opcode.fetches ? engine.loans().lendIfConfined(local) : local;
            try {
                operations.move(opcode, offset, targetType, lent, localType, bytes, faults);
            } finally {
                endLoan(opcode.fetches ? local : null);
            }
            return wantsRequest ? outstanding.newRequest(bytes, faults, opcode.fetches) : null;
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
            boolean wantsRequest) {
        Section section = engine.lock();
        try {
            Faults faults = outstanding.faultsFor(wantsRequest);
            MemorySegment lent = result == null ? null : engine.loans().lendIfConfined(result);
            try {
                operations.accumulate(
                        offset, targetType, source, sourceType, lent, resultType, bytes, element, op, faults);
            } finally {
                endLoan(result);
            }
            return wantsRequest ? outstanding.newRequest(bytes, faults, result != null) : null;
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
            return operations.word(opcode, offset, element, op, operand, expected);
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    @Override
    public void flush(Flush depth, String call) {
        if (depth == Flush.LOCAL || depth == Flush.ORDERED) {
            outstanding.flushLocally(call);
        } else if (depth == Flush.REMOTE || outstanding.canBeOvertaken()) {
            outstanding.flush(call);
        }
    }

    @Override
    public void tell(Notice notice, long count) {
        outstanding
                .newRecord(RecordType.COUNT)
                .set(Count.NOTICE, notice)
                .set(Count.VALUE, count)
                .send();
    }

    @Override
    public void putBeforeSignal(long offset, MemorySegment source) {
        Section section = engine.lock();
        try {
            operations.putBeforeSignal(offset, source);
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    @Override
    public void signal(int signal, String call) {
        outstanding.awaitRoom(false, call);
        outstanding.newRecord(RecordType.SIGNAL).set(Signal.NUMBER, signal).begin(0);
        outstanding.commit();
        outstanding.channel.push();
        outstanding.awaitSources(call);
    }

    @Override
    public PathLock lock() {
        return queuedLock;
    }

    /** Takes a record that the member sends as a target. */
    public void onAnswer(RecordType type, Incoming record) {
        switch (type) {
            case REPLY -> outstanding.replies.onReply(record);
            case FAULT -> {
                if (record.is(Fault.IS_REPLY)) {
                    outstanding.replies.onFault(record);
                } else {
                    outstanding.faults.add(record);
                }
            }
            case LOCK_ANSWER -> queuedLock.onAnswer(record);
            default -> operations.onKey(type, record);
        }
    }

    /** A confined destination was lent to whichever thread polls, so the call must not end before it is filled. */
    private void endLoan(@Nullable MemorySegment destination) {
        if (destination != null && Buffers.isConfined(destination)) {
            outstanding.settle();
            context.requireAlive(member, "fetch");
        }
    }
}
