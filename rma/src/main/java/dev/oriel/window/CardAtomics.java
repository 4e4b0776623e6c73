package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Op;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Packing;
import dev.oriel.datatype.Run;
import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import dev.oriel.transport.DirectLink;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Atomic operations on longs by the target's card. Sums commute, so they overlap; anything else runs alone. */
final class CardAtomics implements Atomics {
    private final Outstanding outstanding;
    private final Context context;
    private final DirectLink link;
    private final Keys keys;
    private final Cells cells;
    private final Atomics fragments;
    private final List<CardAtomic> idle = new ArrayList<>(1);
    private final MemorySegment ignored = Arena.ofAuto().allocate(JAVA_LONG);
    private final Run run = new Run();

    CardAtomics(Outstanding outstanding, DirectLink link, Keys keys, Cells cells, Atomics fragments) {
        this.outstanding = outstanding;
        this.link = link;
        this.keys = keys;
        this.cells = cells;
        this.fragments = fragments;
        context = outstanding.context;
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
        if (keys.covering(offset, targetType, bytes, "accumulate") == null) {
            fragments.accumulate(
                    offset, targetType, source, sourceType, result, resultType, bytes, element, op, faults);
            return;
        }
        Cells.Cell cell = cells.take();
        for (long position = 0; position < bytes; position += Long.BYTES) {
            if (op != Op.NO_OP) {
                Packing.pack(source, sourceType, position, cell.memory(), 0, Long.BYTES);
            }
            long operand = cell.memory().get(JAVA_LONG, 0);
            Packing.runAt(targetType, position, Long.BYTES, run);
            if (result == null) {
                accumulate(offset + run.offset, element, operand, op);
            } else {
                cell.memory().set(JAVA_LONG, 0, fetchAndOp(offset + run.offset, element, operand, op));
                Packing.unpack(cell.memory(), 0, result, resultType, position, Long.BYTES);
            }
        }
        cells.give(cell);
    }

    @Override
    public void accumulate(long offset, Element element, long operand, Op op) {
        Keys.Key key = keys.covering(offset, Long.BYTES, "accumulate");
        if (key == null) {
            fragments.accumulate(offset, element, operand, op);
        } else if (op != Op.SUM) {
            apply(key, offset, op, operand, 0, "accumulate");
        } else {
            try (Wait wait = context.await("room on a link", outstanding.target)) {
                while (mayPost(key, offset, "accumulate")
                        && !link.tryFetchAdd(key.addressOf(offset), key.value, operand, ignored)) {
                    wait.pause();
                }
            }
        }
    }

    @Override
    public long fetchAndOp(long offset, Element element, long operand, Op op) {
        Keys.Key key = keys.covering(offset, Long.BYTES, "fetchAndOp");
        return key == null
                ? fragments.fetchAndOp(offset, element, operand, op)
                : apply(key, offset, op, operand, 0, "fetchAndOp");
    }

    @Override
    public long compareAndExchange(long offset, Element element, long expected, long value) {
        Keys.Key key = keys.covering(offset, Long.BYTES, "compareAndExchange");
        return key == null
                ? fragments.compareAndExchange(offset, element, expected, value)
                : apply(key, offset, null, value, expected, "compareAndExchange");
    }

    private long apply(Keys.Key key, long offset, @Nullable Op op, long operand, long expected, String call) {
        CardAtomic atomic = idle.isEmpty() ? new CardAtomic() : idle.removeLast();
        atomic.start(link, key.addressOf(offset), key.value, op, operand, expected);
        try (Wait wait = context.await("an atomic operation", outstanding.target)) {
            while (true) {
                if (!mayPost(key, offset, call)) {
                    outstanding.faults.throwFirst();
                }
                if (atomic.advance(link)) {
                    break;
                }
                wait.pause();
            }
        }
        idle.add(atomic);
        return atomic.result();
    }

    private boolean mayPost(Keys.Key key, long offset, String call) {
        context.requireAlive(outstanding.target, call);
        outstanding.noteCardOperation();
        return keys.isValid(key, offset, Long.BYTES, outstanding.faults);
    }
}
