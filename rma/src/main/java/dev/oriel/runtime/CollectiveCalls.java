package dev.oriel.runtime;

import dev.oriel.Op;
import dev.oriel.Reducer;
import dev.oriel.collective.Collectives;
import dev.oriel.datatype.Element;
import dev.oriel.engine.Context;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/** A communicator's collective calls. */
abstract class CollectiveCalls extends MessageCalls {
    final Collectives collectives;
    final Turn turn;

    CollectiveCalls(Context context, int eagerBytes) {
        super(context, eagerBytes);
        collectives = new Collectives(context, messages);
        turn = new Turn(context);
    }

    @Override
    public final void barrier() {
        try (var _ = turn.take()) {
            collectives.barrier("barrier");
        }
    }

    @Override
    public final void broadcast(int root, MemorySegment data) {
        try (var _ = turn.take()) {
            collectives.broadcast(root, data);
        }
    }

    @Override
    public final void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        try (var _ = turn.take()) {
            collectives.reduce(root, source, result, element, op);
        }
    }

    @Override
    public final void allReduce(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        try (var _ = turn.take()) {
            collectives.allReduce(source, result, element, op);
        }
    }

    @Override
    public final void allReduce(MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer) {
        try (var _ = turn.take()) {
            collectives.allReduce(source, result, element, reducer);
        }
    }

    @Override
    public final long allReduce(long value, Op op) {
        try (var _ = turn.take()) {
            return collectives.allReduce(value, Element.LONG, op);
        }
    }

    @Override
    public final double allReduce(double value, Op op) {
        try (var _ = turn.take()) {
            return Double.longBitsToDouble(
                    collectives.allReduce(Double.doubleToRawLongBits(value), Element.DOUBLE, op));
        }
    }

    @Override
    public final void reduceScatter(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        try (var _ = turn.take()) {
            collectives.reduceScatter(source, result, element, op);
        }
    }

    @Override
    public final void scan(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        try (var _ = turn.take()) {
            collectives.scan(source, result, element, op);
        }
    }

    @Override
    public final void gather(int root, MemorySegment source, MemorySegment result) {
        try (var _ = turn.take()) {
            collectives.gather(root, source, result);
        }
    }

    @Override
    public final void gather(int root, MemorySegment source, MemorySegment result, long[] byteSizes) {
        try (var _ = turn.take()) {
            collectives.gather(root, source, result, byteSizes);
        }
    }

    @Override
    public final void scatter(int root, MemorySegment source, MemorySegment result) {
        try (var _ = turn.take()) {
            collectives.scatter(root, source, result);
        }
    }

    @Override
    public final void scatter(int root, MemorySegment source, long[] byteSizes, MemorySegment result) {
        try (var _ = turn.take()) {
            collectives.scatter(root, source, byteSizes, result);
        }
    }

    @Override
    public final void allGather(MemorySegment source, MemorySegment result) {
        try (var _ = turn.take()) {
            collectives.allGather("allGather", source, result);
        }
    }

    @Override
    public final void allGather(MemorySegment source, MemorySegment result, long[] byteSizes) {
        try (var _ = turn.take()) {
            collectives.allGather(source, result, byteSizes);
        }
    }

    @Override
    public final void allToAll(MemorySegment source, MemorySegment result) {
        try (var _ = turn.take()) {
            collectives.allToAll(source, result);
        }
    }

    @Override
    public final void allToAll(
            MemorySegment source, long[] sourceByteSizes, MemorySegment result, long[] resultByteSizes) {
        try (var _ = turn.take()) {
            collectives.allToAll(source, sourceByteSizes, result, resultByteSizes);
        }
    }
}
