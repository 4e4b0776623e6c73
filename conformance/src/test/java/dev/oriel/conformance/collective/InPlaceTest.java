package dev.oriel.conformance.collective;

import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.last;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.conformance.OnEveryTransport;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.stream.LongStream;

/** One segment passed twice. The last rank passes two, since members need not agree on that. */
class InPlaceTest {
    private static final long[] BLOCK_BYTES = {0, 8, 3000, 300_000};

    @OnEveryTransport(ranks = {1, 2, 3, 5})
    void allToAll(Communicator world) {
        for (long bytes : BLOCK_BYTES) {
            trade(world, (_, _) -> bytes, true);
        }
        trade(world, (from, to) -> 8 * (from + to), false);
        trade(world, (from, to) -> 8000 * ((to - from + world.size()) % world.size()), false);
    }

    private static void trade(Communicator world, java.util.function.LongBinaryOperator sizeFromTo, boolean even) {
        int self = world.rank();
        long[] out = LongStream.range(0, world.size())
                .map(to -> sizeFromTo.applyAsLong(self, to))
                .toArray();
        long[] in = LongStream.range(0, world.size())
                .map(from -> sizeFromTo.applyAsLong(from, self))
                .toArray();
        MemorySegment all = zeros(LongStream.of(out).sum());
        SegmentAllocator blocks = SegmentAllocator.slicingAllocator(all);
        for (int to = 0; to < world.size(); to++) {
            fill(blocks.allocate(out[to]), 100L * self + to);
        }
        if (even) {
            world.allToAll(sourceFor(world, all), all);
        } else {
            world.allToAll(sourceFor(world, all), out, all, in);
        }
        blocks = SegmentAllocator.slicingAllocator(all);
        for (int from = 0; from < world.size(); from++) {
            assertPattern(100L * from + self, blocks.allocate(in[from]));
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3, 5})
    void gathersAndScatter(Communicator world) {
        for (long bytes : BLOCK_BYTES) {
            long[] sizes = LongStream.generate(() -> bytes).limit(world.size()).toArray();
            boolean isRoot = world.rank() == last(world);
            for (int form = 0; form < 4; form++) {
                MemorySegment all = zeros(bytes * world.size());
                MemorySegment own = fill(all.asSlice(world.rank() * bytes, bytes), world.rank());
                switch (form) {
                    case 0 -> world.allGather(all, all);
                    case 1 -> world.allGather(all, all, sizes);
                    case 2 -> world.gather(last(world), isRoot ? all : own, all);
                    default -> world.gather(last(world), isRoot ? all : own, all, sizes);
                }
                if (form >= 2 && !isRoot) {
                    own.fill((byte) 0);
                }
                if (form == 2) {
                    world.scatter(last(world), all, isRoot ? all : own);
                } else if (form == 3) {
                    world.scatter(last(world), all, sizes, isRoot ? all : own);
                }
                for (int rank = 0; rank < world.size(); rank++) {
                    if (form < 2 || isRoot || rank == world.rank()) {
                        assertPattern(rank, all.asSlice(rank * bytes, bytes));
                    }
                }
            }
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3, 5})
    void reduceScatterLeavesTheBlockAtTheStart(Communicator world) {
        for (long count : new long[] {1, 200, 80_000}) {
            MemorySegment all = longs(LongStream.range(0, count * world.size()).toArray());
            world.reduceScatter(all, all, JAVA_LONG, Op.SUM);
            assertArrayEquals(
                    LongStream.range(0, count)
                            .map(i -> (world.rank() * count + i) * world.size())
                            .toArray(),
                    all.asSlice(0, 8 * count).toArray(JAVA_LONG));
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3, 5})
    void exclusiveScanLeavesRankZeroAlone(Communicator world) {
        for (long count : new long[] {1, 80_000}) {
            MemorySegment values = longs(LongStream.rangeClosed(1, count).toArray());
            world.exclusiveScan(values, values, JAVA_LONG, Op.SUM);
            assertArrayEquals(
                    LongStream.rangeClosed(1, count)
                            .map(i -> i * Math.max(1, world.rank()))
                            .toArray(),
                    values.toArray(JAVA_LONG));
        }
    }

    private static MemorySegment sourceFor(Communicator world, MemorySegment result) {
        return world.rank() == last(world) ? zeros(result.byteSize()).copyFrom(result) : result;
    }
}
