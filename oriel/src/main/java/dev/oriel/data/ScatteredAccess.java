package dev.oriel.data;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.data.Transfers.Share;
import dev.oriel.data.common.ElementType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One gather or scatter. It takes the indices a batch at a time, and lines up each owner's elements in a buffer. */
final class ScatteredAccess {
    /** Bounds the memory, since a datatype spends far more on a lone element than its bytes. */
    private static final int BATCH = 1 << 16;

    private final Transfers transfers;
    private final ElementType type;
    private final BlockGrid blocks;
    private final long[] index;

    /** For each element of the batch, in the order of the buffer: its owner, then its place among the indices. */
    private long[] order = {};

    private MemorySegment linedUp = MemorySegment.NULL;

    ScatteredAccess(Transfers transfers, ElementType type, BlockGrid blocks) {
        this.transfers = transfers;
        this.type = type;
        this.blocks = blocks;
        index = new long[blocks.whole().dimensions()];
    }

    void gather(long[] flatIndices, MemorySegment destination) {
        for (int first = 0; first < flatIndices.length; first += order.length) {
            transfers.get(plan(flatIndices, first));
            for (int i = 0; i < order.length; i++) {
                MemorySegment.copy(linedUp, i * type.bytes, destination, placeOf(i) * type.bytes, type.bytes);
            }
        }
    }

    /** An accumulate applies the blocks of its type one after another, so an index may be repeated. */
    void scatter(long[] flatIndices, MemorySegment source, Op op) {
        for (int first = 0; first < flatIndices.length; first += order.length) {
            List<Share> shares = plan(flatIndices, first);
            for (int i = 0; i < order.length; i++) {
                MemorySegment.copy(source, placeOf(i) * type.bytes, linedUp, i * type.bytes, type.bytes);
            }
            transfers.accumulate(shares, op);
        }
    }

    private List<Share> plan(long[] flatIndices, int first) {
        order = new long[Math.min(BATCH, flatIndices.length - first)];
        Arrays.setAll(order, i -> (long) blocks.ownerOf(unflatten(flatIndices[first + i])) << 32 | (first + i));
        Arrays.sort(order);
        linedUp = MemorySegment.ofArray(new byte[(int) (order.length * type.bytes)]);
        List<Share> shares = new ArrayList<>();
        int from = 0;
        for (int to = 1; to <= order.length; to++) {
            if (to == order.length || ownerOf(to) != ownerOf(from)) {
                shares.add(shareOf(flatIndices, from, to));
                from = to;
            }
        }
        return shares;
    }

    private Share shareOf(long[] flatIndices, int from, int to) {
        Storage owned = Storage.dense(type, blocks.withGhosts(ownerOf(from)));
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
        return new Share(ownerOf(from), 0, places, linedUp.asSlice(from * type.bytes), type.datatype.repeat(to - from));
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
