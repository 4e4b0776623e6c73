package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.group.Arguments;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A window's calls that move one value, which travels as the bits of a long. */
abstract class ValueCalls extends SegmentCalls {
    ValueCalls(Core core) {
        super(core);
    }

    @Override
    public final void put(int rank, long offset, ValueLayout.OfLong layout, long value) {
        store(rank, offset, layout, Long.BYTES, isNative(layout) ? value : Long.reverseBytes(value));
    }

    @Override
    public final long get(int rank, long offset, ValueLayout.OfLong layout) {
        long bits = load(rank, offset, layout, Long.BYTES);
        return isNative(layout) ? bits : Long.reverseBytes(bits);
    }

    @Override
    public final void accumulate(int rank, long offset, ValueLayout.OfLong layout, long value, Op op) {
        update(rank, offset, layout, Element.LONG, value, op, false);
    }

    @Override
    public final long fetchAndOp(int rank, long offset, ValueLayout.OfLong layout, long value, Op op) {
        return update(rank, offset, layout, Element.LONG, value, op, true);
    }

    @Override
    public final long compareAndExchange(int rank, long offset, ValueLayout.OfLong layout, long expected, long value) {
        return exchange(rank, offset, layout, Element.LONG, expected, value);
    }

    @Override
    public final void put(int rank, long offset, ValueLayout.OfInt layout, int value) {
        store(rank, offset, layout, Integer.BYTES, isNative(layout) ? value : Integer.reverseBytes(value));
    }

    @Override
    public final int get(int rank, long offset, ValueLayout.OfInt layout) {
        int bits = (int) load(rank, offset, layout, Integer.BYTES);
        return isNative(layout) ? bits : Integer.reverseBytes(bits);
    }

    @Override
    public final void accumulate(int rank, long offset, ValueLayout.OfInt layout, int value, Op op) {
        update(rank, offset, layout, Element.INT, value, op, false);
    }

    @Override
    public final int fetchAndOp(int rank, long offset, ValueLayout.OfInt layout, int value, Op op) {
        return (int) update(rank, offset, layout, Element.INT, value, op, true);
    }

    @Override
    public final int compareAndExchange(int rank, long offset, ValueLayout.OfInt layout, int expected, int value) {
        return (int) exchange(rank, offset, layout, Element.INT, expected, value);
    }

    @Override
    public final void put(int rank, long offset, ValueLayout.OfDouble layout, double value) {
        long bits = Double.doubleToRawLongBits(value);
        store(rank, offset, layout, Long.BYTES, isNative(layout) ? bits : Long.reverseBytes(bits));
    }

    @Override
    public final double get(int rank, long offset, ValueLayout.OfDouble layout) {
        long bits = load(rank, offset, layout, Long.BYTES);
        return Double.longBitsToDouble(isNative(layout) ? bits : Long.reverseBytes(bits));
    }

    @Override
    public final void accumulate(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op) {
        update(rank, offset, layout, Element.DOUBLE, Double.doubleToRawLongBits(value), op, false);
    }

    @Override
    public final double fetchAndOp(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op) {
        return Double.longBitsToDouble(
                update(rank, offset, layout, Element.DOUBLE, Double.doubleToRawLongBits(value), op, true));
    }

    private void store(int rank, long offset, ValueLayout layout, int bytes, long bits) {
        requireAligned(offset, layout, "put");
        MemorySegment mapping = mappingFor(open(rank), offset, bytes);
        if (mapping != null) {
            Words.store(mapping, offset, bytes, bits);
        } else {
            storeSlowly(rank, offset, bytes, bits);
        }
    }

    private void storeSlowly(int rank, long offset, int bytes, long bits) {
        Target target = transfers.targetFor(rank, offset, null, bytes, "put");
        if (target != null && target.mapping != null) {
            Words.store(target.mapping, offset, bytes, bits);
        } else if (target != null) {
            Target.Remote remote = requireNonNull(target.remote);
            core.engine().lock();
            try {
                Cells.Cell cell = remote.cells().take();
                Words.store(cell.memory(), 0, bytes, bits);
                target.mover.put(offset, null, cell.memory(), null, bytes, remote.outstanding().faults);
                remote.cells().give(cell);
            } finally {
                core.engine().unlock();
            }
        }
    }

    private long load(int rank, long offset, ValueLayout layout, int bytes) {
        requireAligned(offset, layout, "get");
        MemorySegment mapping = mappingFor(open(rank), offset, bytes);
        return mapping != null ? Words.load(mapping, offset, bytes) : loadSlowly(rank, offset, bytes);
    }

    private long loadSlowly(int rank, long offset, int bytes) {
        Target target = transfers.targetFor(rank, offset, null, bytes, "get");
        if (target == null || target.mapping != null) {
            return target == null ? 0 : Words.load(requireNonNull(target.mapping), offset, bytes);
        }
        Cells cells = requireNonNull(target.remote).cells();
        core.engine().lock();
        try {
            Cells.Cell cell = cells.take();
            target.mover.get(offset, null, cell.memory(), null, bytes, cell.faults());
            return cells.awaitValue(cell, bytes, "get");
        } finally {
            core.engine().unlock();
        }
    }

    private long update(
            int rank, long offset, ValueLayout layout, Element element, long operand, Op op, boolean fetch) {
        String call = fetch ? "fetchAndOp" : "accumulate";
        if (op != Op.SUM) {
            Arguments.requireOperator(context, element, op, call);
        }
        Target target = atomicTarget(rank, offset, layout, element, call);
        if (target != null && target.mappedAtomics != null) {
            return target.mappedAtomics.fetchAndOp(offset, element, operand, op);
        }
        return target == null ? 0 : updateRemotely(target, offset, element, operand, op, fetch);
    }

    private long updateRemotely(Target target, long offset, Element element, long operand, Op op, boolean fetch) {
        core.engine().lock();
        try {
            if (fetch) {
                return target.atomics.fetchAndOp(offset, element, operand, op);
            }
            target.atomics.accumulate(offset, element, operand, op);
            return 0;
        } finally {
            core.engine().unlock();
        }
    }

    private long exchange(int rank, long offset, ValueLayout layout, Element element, long expected, long value) {
        Target target = atomicTarget(rank, offset, layout, element, "compareAndExchange");
        if (target != null && target.mappedAtomics != null) {
            return target.mappedAtomics.compareAndExchange(offset, element, expected, value);
        }
        return target == null ? 0 : exchangeRemotely(target, offset, element, expected, value);
    }

    private long exchangeRemotely(Target target, long offset, Element element, long expected, long value) {
        core.engine().lock();
        try {
            return target.atomics.compareAndExchange(offset, element, expected, value);
        } finally {
            core.engine().unlock();
        }
    }

    private @Nullable Target atomicTarget(int rank, long offset, ValueLayout layout, Element element, String call) {
        if (!isNative(layout)) {
            throw new IllegalArgumentException(context.cannot(call) + "the layout is not in native byte order");
        }
        requireAligned(offset, layout, call);
        transfers.requireAtomic(element, offset, null, call);
        return mappingFor(open(rank), offset, element.bytes()) != null
                ? known(rank)
                : transfers.targetFor(rank, offset, null, element.bytes(), call);
    }

    private void requireAligned(long offset, ValueLayout layout, String call) {
        if ((offset & (layout.byteAlignment() - 1)) != 0) {
            throw misaligned(offset, layout, call);
        }
    }

    private IllegalArgumentException misaligned(long offset, ValueLayout layout, String call) {
        return new IllegalArgumentException(context.cannot(call) + "offset " + offset + " is not a multiple of "
                + layout.byteAlignment() + ". Offsets count bytes; if this one is right, use an unaligned layout");
    }

    private static boolean isNative(ValueLayout layout) {
        return layout.order() == ByteOrder.nativeOrder();
    }
}
