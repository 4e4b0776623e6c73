package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Op;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Packing;
import dev.oriel.datatype.Run;
import dev.oriel.progress.Engine;
import dev.oriel.wire.Channel;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Atomic operations as records, which the target applies in order. */
final class FragmentAtomics implements Atomics {
    private final Outstanding outstanding;
    private final Cells cells;
    private final @Nullable Scatter scatter;
    private final Engine engine;
    private final Channel channel;
    private final long context;
    private final Run run = new Run();

    FragmentAtomics(Outstanding outstanding, Cells cells, @Nullable Scatter scatter) {
        this.scatter = scatter;
        this.outstanding = outstanding;
        this.cells = cells;
        engine = outstanding.context.engine();
        channel = outstanding.channel;
        context = outstanding.context.id();
    }

    @Override
    public void accumulate(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            long bytes,
            Element element,
            Op op,
            Faults faults) {
        RecordType type = result == null ? RecordType.ACCUMULATE : RecordType.GET_ACCUMULATE;
        int limit = Packing.wholeElements(Span.MAX_BYTES, element.bytes());
        for (long position = 0, chunk; position < bytes; position += chunk) {
            if (position > 0) {
                engine.letOthersIn();
            }
            outstanding.awaitRoom(result != null, "accumulate");
            chunk = Packing.runAt(targetType, position, Math.min(bytes - position, limit), run);
            outstanding.tellExtent(offset, targetType, chunk, bytes);
            int operandBytes = op == Op.NO_OP ? 0 : (int) chunk;
            long at = Span.begin(channel, type, context, Span.codeOf(op), element.code(), offset, run, operandBytes);
            if (operandBytes > 0) {
                Packing.pack(source, sourceType, position, channel.buffer(), at, chunk);
            }
            if (result == null) {
                outstanding.commit();
            } else {
                outstanding.commitRequest(result, resultType, position, chunk, false, faults);
            }
            engine.counters().bytesCopied += chunk;
        }
    }

    @Override
    public void accumulate(long offset, Element element, long operand, Op op) {
        if (scatter != null && element.bytes() == Long.BYTES) {
            scatter.accumulate(offset, element, operand, op);
            return;
        }
        outstanding.awaitRoom(false, "accumulate");
        begin(RecordType.ACCUMULATE, offset, element, operand, op);
        outstanding.commit();
    }

    @Override
    public long fetchAndOp(long offset, Element element, long operand, Op op) {
        outstanding.awaitRoom(true, "fetchAndOp");
        begin(RecordType.GET_ACCUMULATE, offset, element, operand, op);
        return commitAndFetch(element, "fetchAndOp");
    }

    @Override
    public long compareAndExchange(long offset, Element element, long expected, long value) {
        outstanding.awaitRoom(true, "compareAndExchange");
        long at = channel.begin(
                RecordType.COMPARE_EXCHANGE, context, 0, element.code(), offset, element.bytes(), 2 * Long.BYTES);
        channel.buffer().set(JAVA_LONG_UNALIGNED, at, expected);
        channel.buffer().set(JAVA_LONG_UNALIGNED, at + Long.BYTES, value);
        return commitAndFetch(element, "compareAndExchange");
    }

    private void begin(RecordType type, long offset, Element element, long operand, Op op) {
        int bytes = element.bytes();
        long at = channel.begin(type, context, Span.codeOf(op), element.code(), offset, bytes, bytes);
        Words.store(channel.buffer(), at, bytes, operand);
    }

    private long commitAndFetch(Element element, String call) {
        Cells.Cell cell = cells.take();
        outstanding.commitRequest(cell.memory(), null, 0, element.bytes(), false, cell.faults());
        return cells.awaitValue(cell, element.bytes(), call);
    }
}
