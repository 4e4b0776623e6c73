package mpi;

import dev.oriel.Communicator;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The collectives that only move data, for both dialects. Blocks are null where only the root has them. */
enum Moves {
    /** As MPI has it: a receiver names just what is sent. */
    EXACT,
    /** A receiver may have room for more. Programs rely on that in MPJ Express, and in Open MPI's broadcast. */
    ROOMY;

    private static final int SMALL_BYTES = 256;

    static Collective barrier() {
        return new Collective.WithAsync(Communicator::barrier, Communicator::barrierAsync);
    }

    Collective broadcast(int root, Data data) {
        Collective blocking = members -> {
            boolean isRoot = members.rank() == root;
            MemorySegment packed;
            if (tellsSizes(data)) {
                packed = broadcastWithSize(members, root, data);
            } else {
                packed = isRoot ? data.packed() : data.room();
                members.broadcast(root, packed);
            }
            if (!isRoot) {
                data.fillOrRefuse(packed);
            }
        };
        return blocking.withAsyncIf(data.isPlain(), members -> members.broadcastAsync(root, data.packed()));
    }

    /** Returns what the root has sent. Small data comes with its size, and needs no second call. */
    private static MemorySegment broadcastWithSize(Communicator members, int root, Data data) {
        MemorySegment packed = members.rank() == root ? data.packed() : null;
        long[] first = new long[1 + SMALL_BYTES / Long.BYTES];
        MemorySegment small = MemorySegment.ofArray(first).asSlice(Long.BYTES);
        if (packed != null) {
            first[0] = packed.byteSize();
            small.copyFrom(first[0] <= SMALL_BYTES ? packed : MemorySegment.NULL);
        }
        members.broadcast(root, MemorySegment.ofArray(first));
        if (first[0] <= SMALL_BYTES) {
            return small.asSlice(0, first[0]);
        }
        packed = packed != null ? packed : data.roomFor(first[0]);
        members.broadcast(root, packed);
        return packed;
    }

    Collective gather(int root, Data own, @Nullable Blocks all, boolean mayDiffer) {
        return members -> {
            long[] sizes = all == null || tellsSizes(own) ? new long[members.size()] : all.sizes();
            if (tellsSizes(own)) {
                members.gather(root, sizeOf(own), MemorySegment.ofArray(sizes));
            }
            MemorySegment result = all == null ? MemorySegment.NULL : all.room(sizes);
            MemorySegment source = Data.apartFrom(result, own.packed());
            if (mayDiffer || own.hasObjects()) {
                members.gather(root, source, result, sizes);
            } else {
                members.gather(root, source, result);
            }
            if (all != null) {
                all.fill(result, sizes);
            }
        };
    }

    Collective scatter(int root, @Nullable Blocks all, Data own, boolean mayDiffer) {
        return members -> {
            long[] sizes = all == null ? new long[0] : all.sizes();
            long[] size = {tellsSizes(own) ? 0 : own.bytes()};
            if (tellsSizes(own)) {
                members.scatter(root, MemorySegment.ofArray(sizes), MemorySegment.ofArray(size));
            }
            MemorySegment source = all == null ? MemorySegment.NULL : all.packed();
            MemorySegment result = Data.apartFrom(source, own.roomFor(size[0]));
            if (mayDiffer || own.hasObjects()) {
                members.scatter(root, source, sizes, result);
            } else {
                members.scatter(root, source, result);
            }
            own.fillOrRefuse(result);
        };
    }

    Collective allGather(Data own, Blocks all) {
        Collective blocking = members -> {
            long[] sizes = tellsSizes(own) ? new long[members.size()] : all.sizes();
            if (tellsSizes(own)) {
                members.allGather(sizeOf(own), MemorySegment.ofArray(sizes));
            }
            MemorySegment result = all.room(sizes);
            MemorySegment source = Data.apartFrom(result, own.packed());
            if (all.mayDiffer || own.hasObjects()) {
                members.allGather(source, result, sizes);
            } else {
                members.allGather(source, result);
            }
            all.fill(result, sizes);
        };
        return blocking.withAsyncIf(
                all.isPlain() && !all.mayDiffer,
                members -> members.allGatherAsync(Data.apartFrom(all.packed(), own.packed()), all.packed()));
    }

    /** For the root, whose own block stays where it is. */
    Collective gatherInPlace(int root, Blocks all) {
        return gather(root, all.get(root), all, all.mayDiffer);
    }

    /** For the root, whose own block stays where it is. */
    Collective scatterInPlace(int root, Blocks all) {
        return scatter(root, all, all.get(root), all.mayDiffer);
    }

    Collective allGatherInPlace(int rank, Blocks all) {
        return allGather(all.get(rank), all);
    }

    Collective allToAll(Blocks out, Blocks in) {
        Data first = in.get(0);
        Collective blocking = members -> {
            long[] sizes = tellsSizes(first) ? new long[members.size()] : in.sizes();
            if (tellsSizes(first)) {
                members.allToAll(MemorySegment.ofArray(out.sizes()), MemorySegment.ofArray(sizes));
            }
            MemorySegment result = in.room(sizes);
            MemorySegment source = Data.apartFrom(result, out.packed());
            if (in.mayDiffer || first.hasObjects()) {
                members.allToAll(source, out.sizes(), result, sizes);
            } else {
                members.allToAll(source, result);
            }
            in.fill(result, sizes);
        };
        return blocking.withAsyncIf(
                in.isPlain() && !in.mayDiffer,
                members -> members.allToAllAsync(Data.apartFrom(in.packed(), out.packed()), in.packed()));
    }

    /** Whether a call of the same kind goes first, and tells the receivers what they cannot know: how many bytes come. */
    private boolean tellsSizes(Data data) {
        return this == ROOMY || data.hasObjects();
    }

    private static MemorySegment sizeOf(Data data) {
        return MemorySegment.ofArray(new long[] {data.bytes()});
    }
}
