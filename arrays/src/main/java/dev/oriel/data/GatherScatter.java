package dev.oriel.data;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.data.Transfers.Operation;
import dev.oriel.data.common.ElementType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One gather or scatter. It takes the indices a batch at a time, and packs each owner's elements into a buffer. */
final class GatherScatter {
    /** Limits the memory used, since a datatype's entry for one element is far larger than the element. */
    private static final int BATCH = 1 << 16;

    private final Transfers transfers;
    private final ElementType type;
    private final Decomposition blocks;
    private final long[] index;

    /**
     * One entry for each element of the buffer. The high half is its owner, and the low half its position among the
     * caller's indices.
     */
    private long[] order = {};

    private MemorySegment packed = MemorySegment.NULL;

    GatherScatter(Transfers transfers, ElementType type, Decomposition blocks) {
        this.transfers = transfers;
        this.type = type;
        this.blocks = blocks;
        index = new long[blocks.whole().dimensions()];
    }

    void gather(long[] flatIndices, MemorySegment destination) {
        for (int first = 0; first < flatIndices.length; first += order.length) {
            transfers.get(groupByOwner(flatIndices, first));
            for (int i = 0; i < order.length; i++) {
                MemorySegment.copy(packed, i * type.bytes, destination, placeOf(i) * type.bytes, type.bytes);
            }
        }
    }

    /** An accumulate applies the blocks of its type one after another, so an index may be repeated. */
    void scatter(long[] flatIndices, MemorySegment source, Op op) {
        for (int first = 0; first < flatIndices.length; first += order.length) {
            List<Operation> operations = groupByOwner(flatIndices, first);
            for (int i = 0; i < order.length; i++) {
                MemorySegment.copy(source, placeOf(i) * type.bytes, packed, i * type.bytes, type.bytes);
            }
            transfers.accumulate(operations, op);
        }
    }

    private List<Operation> groupByOwner(long[] flatIndices, int first) {
        order = new long[Math.min(BATCH, flatIndices.length - first)];
        Arrays.setAll(order, i -> (long) blocks.ownerOf(unflatten(flatIndices[first + i])) << 32 | (first + i));
        Arrays.sort(order);
        packed = MemorySegment.ofArray(new byte[(int) (order.length * type.bytes)]);
        List<Operation> operations = new ArrayList<>();
        int from = 0;
        for (int to = 1; to <= order.length; to++) {
            if (to == order.length || ownerOf(to) != ownerOf(from)) {
                operations.add(operationFor(flatIndices, from, to));
                from = to;
            }
        }
        return operations;
    }

    private Operation operationFor(long[] flatIndices, int from, int to) {
        StridedLayout owned = StridedLayout.dense(type, blocks.withGhosts(ownerOf(from)));
        long[] starts = new long[to - from];
        long[] lengths = new long[to - from];
        int runs = 0;
        for (int i = from; i < to; i++) {
            long element = owned.elementAt(unflatten(flatIndices[placeOf(i)]));
            if (runs == 0 || element != starts[runs - 1] + lengths[runs - 1]) {
                starts[runs++] = element;
            }
            lengths[runs - 1]++;
        }
        Datatype places = Datatype.indexed(Arrays.copyOf(lengths, runs), Arrays.copyOf(starts, runs), type.datatype);
        return new Operation(
                ownerOf(from), 0, places, packed.asSlice(from * type.bytes), type.datatype.repeat(to - from));
    }

    private long[] unflatten(long flatIndex) {
        for (int axis = index.length - 1; axis >= 0; axis--) {
            index[axis] = flatIndex % blocks.whole().size(axis);
            flatIndex /= blocks.whole().size(axis);
        }
        return index;
    }

    private int ownerOf(int i) {
        return (int) (order[i] >>> 32);
    }

    private int placeOf(int i) {
        return (int) order[i];
    }
}
