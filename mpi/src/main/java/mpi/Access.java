package mpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/** Some items in a rank's part of a window, and the one-sided operations on them. The offset is that of their first byte. */
record Access(Window window, int rank, long offset, long count, TypeMap type) {
    void put(SegmentData source) {
        if (isPlain(source) && source.bytes() <= bytes()) {
            window.put(rank, offset, source.memory);
        } else {
            window.put(rank, offset, itemsFor(source), source.memory, source.items());
        }
    }

    dev.oriel.Request beginPut(SegmentData source) {
        return window.putAsync(rank, offset, itemsFor(source), source.memory, source.items());
    }

    void get(SegmentData destination) {
        if (isPlain(destination) && destination.bytes() == bytes()) {
            window.get(rank, offset, destination.memory);
        } else {
            window.get(rank, offset, type.items(count), destination.memory, fit(destination));
        }
    }

    dev.oriel.Request beginGet(SegmentData destination) {
        return window.getAsync(rank, offset, type.items(count), destination.memory, fit(destination));
    }

    void accumulate(SegmentData source, Op op) {
        if (isPlain(source) && source.bytes() == bytes() && hasElementOf(source)) {
            window.accumulate(rank, offset, source.memory, type.base.layout, predefined(op));
        } else {
            window.accumulate(rank, offset, itemsFor(source), source.memory, source.items(), predefined(op));
        }
    }

    dev.oriel.Request beginAccumulate(SegmentData source, Op op) {
        return window.accumulateAsync(rank, offset, itemsFor(source), source.memory, source.items(), predefined(op));
    }

    void getAccumulate(SegmentData source, SegmentData result, Op op) {
        window.getAccumulate(
                rank,
                offset,
                type.items(count),
                source.memory,
                source.items(),
                result.memory,
                fit(result),
                predefined(op));
    }

    dev.oriel.Request beginGetAccumulate(SegmentData source, SegmentData result, Op op) {
        return window.getAccumulateAsync(
                rank,
                offset,
                type.items(count),
                source.memory,
                source.items(),
                result.memory,
                fit(result),
                predefined(op));
    }

    void compareAndSwap(MemorySegment value, MemorySegment expected, MemorySegment result) {
        if (!(type.element instanceof ValueLayout) || type.size != type.base.bytes) {
            throw Errors.of(MPI.ERR_TYPE, "compareAndSwap takes one value. Give it a type such as MPI.LONG");
        } else if (rank == MPI.PROC_NULL) {
            return;
        }
        if (type.size == Long.BYTES) {
            long old = window.compareAndExchange(
                    rank, offset, JAVA_LONG, expected.get(JAVA_LONG_UNALIGNED, 0), value.get(JAVA_LONG_UNALIGNED, 0));
            result.set(JAVA_LONG_UNALIGNED, 0, old);
            return;
        }
        // A smaller value is swapped within the int that holds it. The first try guesses that the rest of that is 0.
        long within = offset % Integer.BYTES;
        int[] word = new int[1];
        MemorySegment part = MemorySegment.ofArray(word).asSlice(within, type.size);
        int guess;
        do {
            part.copyFrom(expected);
            guess = word[0];
            part.copyFrom(value);
            word[0] = window.compareAndExchange(rank, offset - within, JAVA_INT, guess, word[0]);
        } while (word[0] != guess && part.mismatch(expected) < 0);
        result.copyFrom(part);
    }

    private long bytes() {
        return count * type.size;
    }

    private boolean isPlain(SegmentData local) {
        return local.isPlain() && type.isDense(count) && local.type.base == type.base;
    }

    private boolean hasElementOf(SegmentData local) {
        return type.base.layout.equals(type.element) && type.base.layout.equals(local.type.element);
    }

    /** As with a message, the side that receives may have room for more. */
    private dev.oriel.Datatype itemsFor(SegmentData source) {
        return type.items(type.size == 0 ? count : Math.min(count, source.bytes() / type.size));
    }

    private dev.oriel.Datatype fit(SegmentData destination) {
        TypeMap local = destination.type;
        return local.items(local.size == 0 ? destination.count : Math.min(destination.count, bytes() / local.size));
    }

    private static dev.oriel.Op predefined(@Nullable Op op) {
        if (op == null || op.predefined == null) {
            throw Errors.of(MPI.ERR_OP, "a window takes only MPI's own operators. Give one such as MPI.SUM");
        }
        return op.predefined;
    }
}
