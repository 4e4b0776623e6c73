package dev.oriel.conformance.window;

import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.doubles;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Element;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/** Datatypes with known answers. {@code model.DatatypeProperties} tries random ones. */
class DatatypeTest {
    private static final int MAX_DEPTH = 64;
    private static final Datatype LONG = Datatype.of(JAVA_LONG);
    private static final Datatype DOUBLE = Datatype.of(JAVA_DOUBLE);

    @OnEveryTransport
    void aSumThroughBlocksChangesOnlyTheBlocks(Communicator world) {
        Datatype blocks = Datatype.indexed(new long[] {2, 2, 2}, new long[] {1, 7, 4}, DOUBLE);
        try (Window window = world.allocate(80)) {
            window.local().copyFrom(doubles(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
            window.fence();
            window.accumulate(next(world), 0, blocks, doubles(10, 20, 30, 40, 50, 60), Op.SUM);
            window.fence();
            assertArrayEquals(
                    new double[] {0, 11, 22, 3, 54, 65, 6, 37, 48, 9},
                    window.local().toArray(JAVA_DOUBLE));
        }
    }

    /** The sizes leave parts of a tile over, and make fragments end inside a column. */
    @OnEveryTransport(ranks = {1, 2})
    void aBlockIsTransposedByEitherSide(Communicator world) {
        for (int[] shape : new int[][] {{2, 2}, {3, 9}, {8, 4}, {Scale.down(700), 23}, {23, Scale.down(700)}}) {
            int rows = shape[0];
            int columns = shape[1];
            long[] matrix = LongStream.rangeClosed(1, rows * (columns + 1L)).toArray();
            long[] turned = new long[columns * (rows + 2)];
            for (int row = 0; row < rows; row++) {
                for (int column = 0; column < columns; column++) {
                    turned[column * (rows + 2) + row] = matrix[row * (columns + 1) + column];
                }
                matrix[row * (columns + 1) + columns] = 0;
            }
            Datatype byColumns = Datatype.resized(0, Long.BYTES, Datatype.vector(rows, 1, columns + 1, LONG))
                    .repeat(columns);
            Datatype byRows = Datatype.vector(columns, rows, rows + 2, LONG);
            moveThereAndBack(world, matrix, byColumns, turned, byRows);
            moveThereAndBack(world, turned, byRows, matrix, byColumns);
        }
    }

    /** The rows of the two sides end at different places, so long and short stretches of blocks alternate. */
    @OnEveryTransport(ranks = {1, 2})
    void blocksOfOneSizeMoveBetweenRowsOfAnyLength(Communicator world) {
        for (int block : new int[] {1, 3}) {
            int values = 37 * 50 * block;
            long[] here = new long[50 * (37 * 4 + 1)];
            long[] there = new long[37 * (50 * 5 + 2)];
            for (int value = 0; value < values; value++) {
                int index = value / block;
                here[index / 37 * (37 * 4 + 1) + index % 37 * 4 + value % block] = value + 1;
                there[index / 50 * (50 * 5 + 2) + index % 50 * 5 + value % block] = value + 1;
            }
            Datatype hereType = Datatype.vectorInBytes(50, 1, 8 * (37 * 4 + 1), Datatype.vector(37, block, 4, LONG));
            Datatype thereType = Datatype.vectorInBytes(37, 1, 8 * (50 * 5 + 2), Datatype.vector(50, block, 5, LONG));
            moveThereAndBack(world, here, hereType, there, thereType);
        }
    }

    private static void moveThereAndBack(
            Communicator world, long[] here, Datatype hereType, long[] there, Datatype thereType) {
        MemorySegment back = zeros(8L * here.length);
        MemorySegment packed = zeros(hereType.byteSize());
        MemorySegment unpacked = zeros(8L * here.length);
        try (Window window = world.allocate(8L * there.length)) {
            window.fence();
            window.put(next(world), 0, thereType, longs(here), hereType);
            window.fence();
            assertLongs(window.local(), there);
            window.get(next(world), 0, thereType, back, hereType);
            window.get(next(world), 0, thereType, packed);
            window.fence();
            assertLongs(back, here);
        }
        Request sent = world.sendAsync(next(world), 0, packed);
        world.receive(previous(world), 0, unpacked, hereType);
        sent.await();
        assertLongs(unpacked, here);
    }

    @OnEveryTransport
    void anAsynchronousPutJoinsTwoBlocks(Communicator world) {
        try (Window window = world.allocate(320)) {
            MemorySegment source =
                    doubles(IntStream.range(0, 50).asDoubleStream().toArray());
            try (var _ = window.lockAll()) {
                window.putAsync(
                                next(world),
                                0,
                                Datatype.vector(2, 20, 20, DOUBLE),
                                source,
                                Datatype.vector(2, 20, 30, DOUBLE))
                        .await();
                source.fill((byte) 0);
            }
            world.barrier();
            assertArrayEquals(
                    IntStream.range(0, 40).mapToDouble(i -> i < 20 ? i : i + 10).toArray(),
                    window.local().toArray(JAVA_DOUBLE));
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void anExtentServesAsAByteStride(Communicator world) {
        Datatype spaced = Datatype.vector(2, 1, 2, LONG);
        assertEquals(16, spaced.byteSize());
        assertEquals(24, spaced.byteExtent());
        Datatype twice = Datatype.vectorInBytes(2, 1, spaced.byteExtent(), spaced);
        try (Window window = world.allocate(2 * twice.byteExtent())) {
            window.fence();
            window.put(next(world), 0, twice, longs(1, 2, 3, 4));
            window.put(next(world), twice.byteExtent(), spaced.repeat(2), longs(5, 6, 7, 8));
            window.fence();
            assertLongs(window.local(), 1, 0, 2, 3, 0, 4, 5, 0, 6, 7, 0, 8);
        }
    }

    /** Short blocks are packed and long ones gathered, and the whole is larger than any staging buffer. */
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3})
    void largeSparseAndDenseLayoutsMoveBothWays(Communicator world) {
        int total = Scale.isSlow() ? 12_000 : 120_000;
        try (Arena arena = world.newArena()) {
            MemorySegment spread = arena.allocate(24L * total);
            WindowKind.forEach(world, 16L * total, opened -> {
                Window window = opened.window();
                long base = opened.base(next(world));
                for (int block : new int[] {1, 30, 1500}) {
                    Datatype there = Datatype.vector(total / block, block, 2L * block, LONG);
                    Datatype here = Datatype.vector(total / block, block, 3L * block, LONG);
                    MemorySegment values = pattern(block, 8L * total);
                    MemorySegment back = zeros(8L * total);
                    opened.local().fill((byte) 0);
                    spread.fill((byte) 0);
                    window.fence();
                    window.put(next(world), base, there, values);
                    window.fence();
                    window.get(next(world), base, there, spread, here);
                    window.fence();
                    assertSameBytes(spreadOut(values, block, 2), opened.local(), "the put of blocks of " + block);
                    assertSameBytes(spreadOut(values, block, 3), spread, "the get of blocks of " + block);
                    window.fence();
                    window.getAccumulate(next(world), base, there, spread, here, back, LONG.repeat(total), Op.BIT_XOR);
                    window.fence();
                    assertPattern(block, back);
                    assertZero(opened.local());
                }
            });
        }
    }

    private static MemorySegment spreadOut(MemorySegment values, int block, int factor) {
        MemorySegment spread = zeros(values.byteSize() * factor);
        for (long offset = 0; offset < values.byteSize(); offset += 8L * block) {
            MemorySegment.copy(values, offset, spread, offset * factor, 8L * block);
        }
        return spread;
    }

    @OnEveryTransport(ranks = {2, 3})
    void aTypeWithManyIrregularBlocksIsLargerThanAFragment(Communicator world) {
        int count = Scale.down(30_000);
        long[] lengths = LongStream.range(0, count).map(_ -> 1).toArray();
        long[] places = LongStream.range(0, count)
                .map(i -> i * i % 3 + 3 * (count - 1 - i))
                .toArray();
        Datatype type = Datatype.indexed(lengths, places, LONG);
        try (Window window = world.allocate(24L * count)) {
            MemorySegment back = zeros(8L * count);
            window.fence();
            window.accumulate(next(world), 0, type, longs(places), Op.SUM);
            window.fence();
            window.get(next(world), 0, type, back);
            window.fence();
            assertLongs(back, places);
            assertEquals(places[5], window.local().getAtIndex(JAVA_LONG, places[5]));
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void paddedPairsAccumulateThroughAType(Communicator world) {
        Element pair = new Element(Element.pair(JAVA_DOUBLE, JAVA_INT));
        Datatype everyOther = Datatype.vector(10, 1, 2, Datatype.of(pair.layout()));
        try (Window window = world.allocate(320)) {
            MemorySegment expected = pair.random(1, 20);
            MemorySegment source = pair.random(2, 10);
            window.local().copyFrom(expected);
            window.fence();
            window.accumulate(next(world), 0, everyOther, source, Op.MIN_LOCATION);
            window.fence();
            for (long i = 0; i < 10; i++) {
                pair.combine(expected.asSlice(32 * i, 16), source.asSlice(16 * i, 16), Op.MIN_LOCATION);
            }
            assertSameBytes(expected, window.local(), "the pairs");
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void anEmptyTypeMovesNothing(Communicator world) {
        try (Window window = world.allocate(8)) {
            window.fence();
            for (Datatype empty : List.of(
                    LONG.repeat(0), Datatype.vector(3, 0, 5, LONG), Datatype.indexed(new long[0], new long[0], LONG))) {
                assertEquals(0, empty.byteSize());
                window.put(next(world), 8, empty, MemorySegment.NULL);
                window.get(next(world), 0, empty, MemorySegment.NULL, empty);
                window.accumulate(next(world), 0, empty, MemorySegment.NULL, Op.SUM);
            }
            window.fence();
            assertZero(window.local());
        }
    }

    @Test
    @Timeout(10)
    void aBillionBlocksOfABillionBlocksTakeNoRoom() {
        Datatype row = Datatype.vector(1_000_000_000, 1, 2, Datatype.of(JAVA_BYTE));
        Datatype plane = Datatype.vector(1_000_000_000, 1, 2, row);
        assertEquals(1_000_000_000_000_000_000L, plane.byteSize());
        assertEquals(1_999_999_999L * 1_999_999_999L, plane.byteExtent());
    }

    @Test
    void aTypeDoesNotKeepItsCallersArrays() {
        long[] lengths = {1, 1};
        long[] places = {2, 0};
        Datatype type = Datatype.indexed(lengths, places, LONG);
        Arrays.fill(lengths, 9);
        Arrays.fill(places, 9);
        Job.on(Fabric.SHM, 1).run(world -> {
            MemorySegment got = zeros(16);
            world.send(0, 0, longs(5, 6, 7), type);
            world.receive(0, 0, got);
            assertLongs(got, 7, 5);
        });
    }

    @Test
    void impossibleTypesAreRefused() {
        long[] one = {1};
        List<Executable> refused = List.of(
                () -> LONG.repeat(-1),
                () -> LONG.repeat(Long.MAX_VALUE / 4),
                () -> Datatype.vector(1, -1, 1, LONG),
                () -> Datatype.vector(3, 1, Long.MAX_VALUE / 8, LONG),
                () -> Datatype.vectorInBytes(3, 1, Long.MIN_VALUE, LONG),
                () -> Datatype.indexed(one, new long[2], LONG),
                () -> Datatype.indexedInBytes(one, new long[] {Long.MAX_VALUE}, LONG),
                () -> Datatype.struct(one, one, new Datatype[0]),
                () -> Datatype.subarray(new long[0], new long[0], new long[0], LONG),
                () -> Datatype.subarray(one, one, one, LONG),
                () -> Datatype.resized(0, -1, LONG),
                () -> Datatype.of(MemoryLayout.unionLayout(JAVA_INT, JAVA_FLOAT)),
                () -> nested(MAX_DEPTH + 1));
        for (int i = 0; i < refused.size(); i++) {
            assertThrows(IllegalArgumentException.class, refused.get(i), "type " + i);
        }
        assertEquals(8L * MAX_DEPTH, nested(MAX_DEPTH - 1).byteSize());
    }

    private static Datatype nested(int depth) {
        Datatype type = LONG;
        for (int i = 0; i < depth; i++) {
            type = Datatype.struct(new long[] {1, 1}, new long[] {0, 16}, new Datatype[] {LONG, type});
        }
        return type;
    }
}
