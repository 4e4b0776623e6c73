package mpi;

import dev.oriel.Communicator;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that only move data, for both dialects. Blocks are null where only the root has them. Objects take one
 * more call of the same kind first, which tells their receivers their sizes.
 */
final class Moves {
    private Moves() {}

    static Collective barrier() {
        return new Collective.WithAsync(Communicator::barrier, Communicator::barrierAsync);
    }

    static Collective broadcast(int root, Data data) {
        Collective blocking = members -> {
            boolean isRoot = members.rank() == root;
            long[] size = {isRoot || !data.hasObjects() ? data.bytes() : 0};
            if (data.hasObjects()) {
                members.broadcast(root, MemorySegment.ofArray(size));
            }
            MemorySegment packed = isRoot ? data.packed() : roomFor(data, size[0]);
            members.broadcast(root, packed);
            if (!isRoot) {
                data.fill(packed);
            }
        };
        return blocking.withAsyncIf(data.isPlain(), members -> members.broadcastAsync(root, data.packed()));
    }

    static Collective gather(int root, Data own, @Nullable Blocks all, boolean mayDiffer) {
        return members -> {
            long[] sizes = all == null || own.hasObjects() ? new long[members.size()] : all.sizes();
            if (own.hasObjects()) {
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

    static Collective scatter(int root, @Nullable Blocks all, Data own, boolean mayDiffer) {
        return members -> {
            long[] sizes = all == null ? new long[0] : all.sizes();
            long[] size = {own.hasObjects() ? 0 : own.bytes()};
            if (own.hasObjects()) {
                members.scatter(root, MemorySegment.ofArray(sizes), MemorySegment.ofArray(size));
            }
            MemorySegment source = all == null ? MemorySegment.NULL : all.packed();
            MemorySegment result = Data.apartFrom(source, roomFor(own, size[0]));
            if (mayDiffer || own.hasObjects()) {
                members.scatter(root, source, sizes, result);
            } else {
                members.scatter(root, source, result);
            }
            own.fill(result);
        };
    }

    static Collective allGather(Data own, Blocks all) {
        Collective blocking = members -> {
            long[] sizes = own.hasObjects() ? new long[members.size()] : all.sizes();
            if (own.hasObjects()) {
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
    static Collective gatherInPlace(int root, Blocks all) {
        return gather(root, all.get(root), all, all.mayDiffer);
    }

    /** For the root, whose own block stays where it is. */
    static Collective scatterInPlace(int root, Blocks all) {
        return scatter(root, all, all.get(root), all.mayDiffer);
    }

    static Collective allGatherInPlace(int rank, Blocks all) {
        return allGather(all.get(rank), all);
    }

    static Collective allToAll(Blocks out, Blocks in) {
        Collective blocking = members -> {
            long[] sizes = in.hasObjects() ? new long[members.size()] : in.sizes();
            if (in.hasObjects()) {
                members.allToAll(MemorySegment.ofArray(out.sizes()), MemorySegment.ofArray(sizes));
            }
            MemorySegment result = in.room(sizes);
            MemorySegment source = Data.apartFrom(result, out.packed());
            if (in.mayDiffer || in.hasObjects()) {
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

    private static MemorySegment sizeOf(Data data) {
        return MemorySegment.ofArray(new long[] {data.bytes()});
    }

    private static MemorySegment roomFor(Data data, long bytes) {
        return data.hasObjects() ? Data.allocate(bytes) : data.room();
    }
}
