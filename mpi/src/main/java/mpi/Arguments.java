package mpi;

import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the arguments that describe a call's buffers. An offset counts the values that the datatype is made of. */
abstract class Arguments extends CommState {
    final Data data(@Nullable Object buffer, int count, Datatype type) {
        return data(buffer, 0, count, type);
    }

    final Data data(@Nullable Object buffer, int offset, long count, Datatype type) {
        try {
            TypeMap map = Datatype.mapOf(type);
            return Data.of(buffer, origin(offset, map), Errors.requireCount(count), map);
        } catch (RuntimeException e) {
            throw errors.handle(e);
        }
    }

    /** As many items as the counts add up to. */
    final Data data(@Nullable Object buffer, int offset, int[] counts, Datatype type) {
        long total = errors.get(() -> {
            Blocks.requireOneEach(counts, size());
            return Arrays.stream(counts, 0, size())
                    .mapToLong(Errors::requireCount)
                    .sum();
        });
        return data(buffer, offset, total, type);
    }

    final Blocks blocks(int ranks, @Nullable Object buffer, int offset, int count, Datatype type) {
        return errors.get(() -> {
            TypeMap map = Datatype.mapOf(type);
            return Blocks.ofEqual(buffer, origin(offset, map), count, map, ranks);
        });
    }

    final Blocks blocks(
            int ranks, @Nullable Object buffer, int offset, int[] counts, int[] displacements, Datatype type) {
        return errors.get(() -> {
            TypeMap map = Datatype.mapOf(type);
            return Blocks.at(buffer, origin(offset, map), counts, displacements, map, ranks);
        });
    }

    /** The displacements count bytes. */
    final Blocks blocks(Object buffer, int[] counts, int[] displacements, Datatype[] types) {
        return errors.get(() -> {
            Blocks.requireOneEach(counts, size());
            Blocks.requireOneEach(displacements, size());
            Data[] each = new Data[size()];
            Arrays.setAll(
                    each,
                    rank -> Data.of(
                            buffer,
                            displacements[rank],
                            Errors.requireCount(counts[rank]),
                            Datatype.mapOf(types[rank])));
            return Blocks.of(each);
        });
    }

    /** The arguments that only the root needs may be anything on the other ranks. */
    final <T> @Nullable T atRoot(int root, Supplier<T> argument) {
        return rank() == root ? argument.get() : null;
    }

    final Collective reducing(
            Object sendBuf, int sendOffset, Object recvBuf, int recvOffset, int count, Datatype type, Op op, int root) {
        return Reductions.reduce(
                root,
                data(sendBuf, sendOffset, count, type),
                atRoot(root, () -> data(recvBuf, recvOffset, count, type)),
                operator(op, type));
    }

    final Collective allReducing(
            Object sendBuf, int sendOffset, Object recvBuf, int recvOffset, int count, Datatype type, Op op) {
        return Reductions.allReduce(
                data(sendBuf, sendOffset, count, type), data(recvBuf, recvOffset, count, type), operator(op, type));
    }

    final Collective scattering(
            Object sendBuf, int sendOffset, Object recvBuf, int recvOffset, int[] counts, Datatype type, Op op) {
        Data all = data(sendBuf, sendOffset, counts, type);
        Data share = data(recvBuf, recvOffset, counts[rank()], type);
        return Reductions.reduceScatter(all, share, Arrays.copyOf(counts, size()), operator(op, type));
    }

    final Collective scanning(
            Object sendBuf,
            int sendOffset,
            Object recvBuf,
            int recvOffset,
            int count,
            Datatype type,
            Op op,
            boolean isExclusive) {
        return Reductions.scan(
                data(sendBuf, sendOffset, count, type),
                data(recvBuf, recvOffset, count, type),
                operator(op, type),
                isExclusive);
    }

    private Operator operator(Op op, Datatype type) {
        try {
            return Operator.of(op, type);
        } catch (RuntimeException e) {
            throw errors.handle(e);
        }
    }

    private static long origin(int offset, TypeMap type) {
        return (long) offset * type.base.bytes;
    }
}
