package dev.oriel.conformance.data;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.conformance.Checks;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Transfers whose buffer is part of a larger array, and accumulates with a scale. */
class StridedBufferTest {
    private static final int ROWS = 23;
    private static final int COLUMNS = 31;
    private static final Box WHOLE = Box.of(new long[2], new long[] {ROWS, COLUMNS});
    private static final List<MemoryLayout> NUMBERS = List.of(
            JAVA_BYTE,
            JAVA_SHORT,
            JAVA_CHAR,
            JAVA_INT,
            JAVA_LONG,
            JAVA_FLOAT,
            JAVA_DOUBLE,
            GlobalArray.COMPLEX_FLOAT,
            GlobalArray.COMPLEX_DOUBLE);

    /** All ranks draw the same numbers, so each keeps the same model. */
    @OnEveryTransport(ranks = {1, 4})
    void everyShapeAndElementBehavesAsInAPlainArray(Communicator world) {
        Random random = new Random(Job.SEED);
        int arrays = 0;
        for (MemoryLayout element : NUMBERS) {
            long[] shape = random.longs(1 + arrays++ % 4, 2, 8).toArray();
            try (GlobalArray array =
                    GlobalArray.of(element, shape).ghosts(random.nextInt(2)).create(world)) {
                Numbers model = new Numbers(element, Cells.whole(array).elements());
                for (int round = 0; round < 6; round++) {
                    write(array, model, random, round % 3);
                    array.sync();
                    assertReads(array, model, Cells.whole(array), random);
                    assertReads(array, model, randomBox(random, shape), random);
                    array.sync();
                }
            }
        }
    }

    /** Makes a put by one rank, an accumulate by all, or a scaled accumulate by all. */
    private static void write(GlobalArray array, Numbers model, Random random, int call) {
        Communicator world = array.grid().members();
        Box box = randomBox(random, array.shape());
        long[] strides = randomStrides(random, box);
        Numbers source = new Numbers(array.element(), lengthOf(box, strides)).randomize(random);
        double scale = call < 2 ? 1 : random.nextInt(-3, 4) / (model.isIntegral() ? 1.0 : 4.0);
        Cells.forEach(box, 0, at -> {
            long cell = Cells.flat(array.shape(), at);
            for (int half = 0; half < model.halves(); half++) {
                double value = source.get(positionOf(at, box, strides), half);
                model.set(cell, half, call == 0 ? value : model.get(cell, half) + world.size() * scale * value);
            }
        });
        byte[] before = source.segment().toArray(JAVA_BYTE);
        if (call == 2) {
            array.accumulate(box, source.segment(), scale, abridged(strides));
        } else if (call == 1) {
            array.accumulate(box, source.segment(), Op.SUM, strides);
        } else if (world.rank() == 0) {
            array.put(box, source.segment(), abridged(strides));
        }
        assertArrayEquals(before, source.segment().toArray(JAVA_BYTE));
        source.segment().fill((byte) -1); // The source may be reused on return.
    }

    private static void assertReads(GlobalArray array, Numbers model, Box box, Random random) {
        long[] strides = randomStrides(random, box);
        Numbers expected = new Numbers(array.element(), lengthOf(box, strides)).randomize(random);
        MemorySegment seen = MemorySegment.ofArray(expected.segment().toArray(JAVA_BYTE));
        Cells.forEach(box, 0, at -> {
            for (int half = 0; half < model.halves(); half++) {
                expected.set(positionOf(at, box, strides), half, model.get(Cells.flat(array.shape(), at), half));
            }
        });
        array.get(box, seen, abridged(strides));
        assertArrayEquals(
                expected.segment().toArray(JAVA_BYTE), seen.toArray(JAVA_BYTE), box + Arrays.toString(strides));
    }

    private static Box randomBox(Random random, long[] shape) {
        long[] start =
                Arrays.stream(shape).map(length -> random.nextLong(length / 2)).toArray();
        long[] size = new long[shape.length];
        Arrays.setAll(size, axis -> 1 + random.nextLong(shape[axis] - start[axis]));
        return Box.of(start, size);
    }

    /** In C order or in any other, with and without gaps. */
    private static long[] randomStrides(Random random, Box box) {
        List<Integer> axes =
                new ArrayList<>(IntStream.range(0, box.dimensions()).boxed().toList());
        if (random.nextBoolean()) {
            Collections.shuffle(axes, random);
        }
        long[] strides = new long[axes.size()];
        long span = 1;
        for (int axis : axes.reversed()) {
            strides[axis] = span + random.nextInt(2);
            span += (box.size(axis) - 1) * strides[axis];
        }
        return strides;
    }

    private static long[] abridged(long[] strides) {
        return strides[strides.length - 1] == 1 ? Arrays.copyOf(strides, strides.length - 1) : strides;
    }

    private static long positionOf(long[] index, Box box, long[] strides) {
        return IntStream.range(0, index.length)
                .mapToLong(axis -> (index[axis] - box.start(axis)) * strides[axis])
                .sum();
    }

    /** The shortest buffer that holds the box. */
    private static long lengthOf(Box box, long[] strides) {
        return 1
                + IntStream.range(0, strides.length)
                        .mapToLong(axis -> (box.size(axis) - 1) * strides[axis])
                        .sum();
    }

    /** The buffer is registered and spans many fragments, so it takes other paths than a small one on the heap. */
    @OnEveryTransport(ranks = 3)
    void aLargeBufferInFortranOrderIsTransposed(Communicator world) {
        int order = 150;
        try (Arena arena = world.newArena();
                GlobalArray array = GlobalArray.of(JAVA_LONG, order, order).create(world)) {
            MemorySegment buffer = arena.allocateFrom(
                    JAVA_LONG, LongStream.range(0, order * order).toArray());
            array.accumulate(Cells.whole(array), buffer, Op.SUM, 1, order);
            array.accumulate(Cells.whole(array), buffer, -3, 1, order);
            array.sync();
            Cells.forEach(
                    Cells.own(array),
                    0,
                    at -> assertEquals(
                            -6 * (at[0] + order * at[1]), array.local().getAtIndex(JAVA_LONG, array.localIndex(at))));
            array.getAsync(Cells.whole(array), buffer, 1, order).await();
            assertArrayEquals(
                    LongStream.range(0, order * order).map(i -> -6 * i).toArray(), buffer.toArray(JAVA_LONG));
        }
    }

    @OnEveryTransport(ranks = 2)
    void longsAreScaledExactlyAndBooleansOnlyMove(Communicator world) {
        Box pair = Box.of(new long[1], new long[] {2});
        try (GlobalArray longs = GlobalArray.of(JAVA_LONG, 2).create(world);
                GlobalArray flags = GlobalArray.of(JAVA_BOOLEAN, 2).create(world)) {
            long[] values = {(1L << 53) + 1, Long.MAX_VALUE};
            MemorySegment buffer = MemorySegment.ofArray(values);
            longs.accumulate(pair, buffer, 3);
            for (double scale : new double[] {0.5, Double.NaN, Double.POSITIVE_INFINITY, 0x1p63}) {
                Checks.assertMentions(
                        assertThrows(IllegalArgumentException.class, () -> longs.accumulate(pair, buffer, scale)),
                        "whole number");
            }
            longs.sync();
            longs.get(pair, buffer);
            assertArrayEquals(new long[] {6 * ((1L << 53) + 1), -6}, values);

            byte[] bytes = {1, 9, 0};
            assertThrows(IllegalArgumentException.class, () -> flags.accumulate(pair, MemorySegment.ofArray(bytes), 1));
            flags.accumulate(pair, MemorySegment.ofArray(bytes), Op.OR, 2);
            flags.sync();
            flags.get(pair, MemorySegment.ofArray(bytes));
            assertArrayEquals(new byte[] {1, 0, 0}, bytes);
        }
    }

    @OnEveryTransport(ranks = 4)
    void aRequestCompletesWhenEveryOwnersPieceHasArrived(Communicator world) {
        try (Arena arena = world.newArena();
                GlobalArray array = GlobalArray.of(JAVA_DOUBLE, ROWS, COLUMNS).create(world)) {
            Box own = array.boxOf(world.rank());
            for (long i = 0; i < own.elements(); i++) {
                long cell = (own.start(0) + i / own.size(1)) * COLUMNS + own.start(1) + i % own.size(1);
                array.local().setAtIndex(JAVA_DOUBLE, i, (double) cell);
            }
            array.sync();
            List<Consumer<Request>> waysToWait = List.of(
                    request -> assertEquals(8L * ROWS * COLUMNS, request.await().bytes()),
                    request -> request.await(Duration.ofMinutes(1)),
                    request -> request.toFuture().join(),
                    request -> Checks.eventually(request::test),
                    request -> assertEquals(0, Request.awaitAny(request)));
            for (Consumer<Request> wait : waysToWait) {
                MemorySegment seen = arena.allocate(JAVA_DOUBLE, ROWS * COLUMNS);
                wait.accept(array.getAsync(WHOLE, seen, COLUMNS));
                assertArrayEquals(
                        IntStream.range(0, ROWS * COLUMNS).asDoubleStream().toArray(), seen.toArray(JAVA_DOUBLE));
            }
            array.sync();
        }
    }

    @OnEveryTransport(ranks = 5)
    void anArrayMayHaveFewerElementsThanRanks(Communicator world) {
        try (GlobalArray array = GlobalArray.of(JAVA_DOUBLE, 1, 2).create(world);
                GlobalArray empty = GlobalArray.of(JAVA_DOUBLE, 0, 9).create(world)) {
            double[] values = {1, 2};
            array.accumulate(Box.of(new long[] {0, 0}, new long[] {1, 2}), MemorySegment.ofArray(values), 1, 2);
            empty.accumulate(Box.of(new long[] {0, 0}, new long[] {0, 0}), MemorySegment.NULL, 2, 0);
            array.sync();
            array.get(Box.of(new long[] {0, 0}, new long[] {1, 2}), MemorySegment.ofArray(values), Long.MAX_VALUE);
            assertArrayEquals(new double[] {5, 10}, values);
            assertEquals(0, empty.local().byteSize());
            assertTrue(empty.getAsync(Box.of(new long[] {0, 0}, new long[] {0, 9}), MemorySegment.NULL, 9)
                    .test());
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.TCP)
    void badArgumentsAreRefusedAndChangeNothing(Communicator world) {
        assertThrows(
                IllegalArgumentException.class,
                () -> GlobalArray.of(JAVA_DOUBLE, 4, 4 + world.rank()).create(world));
        assertThrows(IllegalArgumentException.class, () -> Box.of(new long[] {0, -1}, new long[] {1, 1}));
        try (GlobalArray array = GlobalArray.of(JAVA_DOUBLE, 4, 4).create(world)) {
            MemorySegment ones = MemorySegment.ofArray(new double[16]).fill((byte) 1);
            Box all = Box.of(new long[] {0, 0}, new long[] {4, 4});
            assertThrows(
                    IndexOutOfBoundsException.class,
                    () -> array.put(Box.of(new long[] {1, 0}, new long[] {4, 4}), ones, 4));
            assertThrows(IndexOutOfBoundsException.class, () -> array.put(all, ones.asSlice(8), 4));
            assertThrows(IndexOutOfBoundsException.class, () -> array.accumulate(all, ones, 2, Long.MAX_VALUE));
            assertThrows(IndexOutOfBoundsException.class, () -> array.put(all, ones, 5));
            for (long[] strides : new long[][] {{3}, {0}, {-4}, {4, 0}, {2, 3}, {16, 4, 1}}) {
                Checks.assertMentions(
                        assertThrows(IllegalArgumentException.class, () -> array.put(all, ones, strides)),
                        "Rank " + world.rank(),
                        Arrays.toString(strides));
            }
            assertThrows(IllegalArgumentException.class, () -> array.get(all, ones.asReadOnly(), 4));
            assertThrows(IndexOutOfBoundsException.class, () -> array.boxOf(2));
            array.sync();
            assertArrayEquals(new double[8], array.local().toArray(JAVA_DOUBLE));
        }
    }
}
