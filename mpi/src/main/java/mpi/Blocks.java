package mpi;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One block of data for each rank of a collective. Packed, they lie back to back. */
final class Blocks {
    /** Whether the call lets the blocks differ in size. */
    final boolean mayDiffer;

    private final Data[] blocks;

    /** All the blocks as one, where that packs to the same. */
    private final @Nullable Data whole;

    private Blocks(Data[] blocks, @Nullable Data whole, boolean mayDiffer) {
        this.blocks = blocks;
        this.whole = whole == null || whole.hasObjects() ? null : whole;
        this.mayDiffer = mayDiffer;
    }

    static Blocks of(Data... blocks) {
        return new Blocks(blocks, null, true);
    }

    static Blocks ofEqual(@Nullable Object buffer, long origin, int count, TypeMap type, int ranks) {
        Data whole = Data.of(buffer, origin, (long) Errors.requireCount(count) * ranks, type);
        Data[] blocks = new Data[ranks];
        Arrays.setAll(blocks, rank -> Data.of(buffer, origin + (long) rank * count * type.extent(), count, type));
        return new Blocks(blocks, whole, false);
    }

    /** The displacements count items. */
    static Blocks at(@Nullable Object buffer, long origin, int[] counts, int[] displacements, TypeMap type, int ranks) {
        requireOneEach(counts, ranks);
        requireOneEach(displacements, ranks);
        Data[] blocks = new Data[ranks];
        boolean areBackToBack = ranks > 0;
        long total = 0;
        for (int rank = 0; rank < ranks; rank++) {
            blocks[rank] = Data.of(
                    buffer, origin + displacements[rank] * type.extent(), Errors.requireCount(counts[rank]), type);
            areBackToBack &= displacements[rank] == displacements[0] + total;
            total += counts[rank];
        }
        return new Blocks(
                blocks,
                areBackToBack ? Data.of(buffer, origin + displacements[0] * type.extent(), total, type) : null,
                true);
    }

    static void requireOneEach(int @Nullable [] numbers, int ranks) {
        if (ranks > 0 && (numbers == null || numbers.length < ranks)) {
            throw Errors.of(
                    MPI.ERR_ARG,
                    "an array of counts or displacements " + (numbers == null ? "is null" : "has " + numbers.length)
                            + ", and the call needs " + ranks + ". Give one for each rank");
        }
    }

    Data get(int rank) {
        if (rank < 0 || rank >= blocks.length) {
            throw Errors.of(MPI.ERR_ROOT, "the root is " + rank + ". Give a rank from 0 to " + (blocks.length - 1));
        }
        return blocks[rank];
    }

    boolean isPlain() {
        return whole != null && whole.isPlain();
    }

    /** The packed size of each block. */
    long[] sizes() {
        long[] sizes = new long[blocks.length];
        Arrays.setAll(sizes, rank -> blocks[rank].bytes());
        return sizes;
    }

    MemorySegment packed() {
        if (whole != null) {
            return whole.packed();
        }
        MemorySegment all = Data.allocate(Arrays.stream(sizes()).sum());
        long at = 0;
        for (Data block : blocks) {
            all.asSlice(at).copyFrom(block.packed());
            at += block.bytes();
        }
        return all;
    }

    /** Where packed blocks of these sizes should arrive, before {@link #fill}. */
    MemorySegment room(long[] sizes) {
        return whole != null && Arrays.equals(sizes, sizes())
                ? whole.room()
                : Data.allocate(Arrays.stream(sizes).sum());
    }

    void fill(MemorySegment packed, long[] sizes) {
        if (whole != null && Arrays.equals(sizes, sizes())) {
            whole.fill(packed);
            return;
        }
        long at = 0;
        for (int rank = 0; rank < blocks.length; rank++) {
            blocks[rank].fillOrRefuse(packed.asSlice(at, sizes[rank]));
            at += sizes[rank];
        }
    }
}
