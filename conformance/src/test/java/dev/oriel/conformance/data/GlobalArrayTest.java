package dev.oriel.conformance.data;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OutOfResourcesException;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

class GlobalArrayTest {
    /** All ranks draw the same numbers, so each keeps the same model. */
    @Tag("slow")
    @OnEveryTransport(ranks = {1, 4, 5})
    void boxesAndScatteredElementsBehaveAsInAPlainArray(Communicator world) {
        Random random = new Random(Job.SEED);
        for (int dimensions = 1; dimensions <= 4; dimensions++) {
            long[] shape = random.longs(dimensions, 1, 8).toArray();
            try (GlobalArray array =
                    GlobalArray.of(JAVA_LONG, shape).ghosts(random.nextInt(3)).create(world)) {
                long[] model = new long[(int) Cells.whole(array).elements()];
                for (int round = 0; round < 8; round++) {
                    Box box = randomBox(random, shape);
                    LongStream.Builder inBox = LongStream.builder();
                    Cells.forEach(box, 0, at -> inBox.add(Cells.flat(shape, at)));
                    boolean scattered = round % 2 == 0;
                    boolean stores = round % 4 < 2;
                    long[] places = (scattered ? random.longs(40, 0, model.length) : inBox.build()).toArray();
                    long[] values = random.longs(places.length).toArray();
                    for (int i = 0; i < places.length; i++) {
                        int place = (int) places[i];
                        model[place] = stores ? values[i] : model[place] + world.size() * values[i];
                    }

                    int writer = random.nextInt(world.size());
                    if (!stores || world.rank() == writer) {
                        if (scattered) {
                            array.scatter(places, MemorySegment.ofArray(values), stores ? Op.REPLACE : Op.SUM);
                        } else if (stores) {
                            array.put(box, MemorySegment.ofArray(values));
                        } else {
                            array.accumulate(box, MemorySegment.ofArray(values), Op.SUM);
                        }
                    }
                    Arrays.fill(values, 0); // The source is free on return.
                    array.sync();

                    long[] seen = new long[model.length];
                    array.getAsync(Cells.whole(array), MemorySegment.ofArray(seen))
                            .await();
                    assertArrayEquals(model, seen);
                    if (scattered) {
                        array.gather(places, MemorySegment.ofArray(values));
                    } else {
                        array.get(box, MemorySegment.ofArray(values));
                    }
                    assertArrayEquals(
                            Arrays.stream(places).map(at -> model[(int) at]).toArray(), values);
                    Cells.forEach(Cells.own(array), 0, at -> {
                        assertEquals(world.rank(), array.ownerOf(at));
                        assertEquals(
                                model[(int) Cells.flat(shape, at)],
                                array.local().getAtIndex(JAVA_LONG, array.localIndex(at)));
                    });
                    array.sync();
                }
            }
        }
    }

    @OnEveryTransport(ranks = 3)
    void aLongScatterCountsEveryRepeatedIndex(Communicator world) {
        long[] places = LongStream.range(0, 70_000).map(i -> i % 7_000).toArray();
        int[] ones = new int[places.length];
        Arrays.fill(ones, 1);
        try (GlobalArray bins = GlobalArray.of(JAVA_INT, 70, 100).create(world)) {
            bins.scatter(places, MemorySegment.ofArray(ones), Op.SUM);
            bins.sync();
            bins.gather(places, MemorySegment.ofArray(ones));
            assertTrue(Arrays.stream(ones).allMatch(count -> count == 30));
        }
    }

    @OnEveryTransport(ranks = 3)
    void complexNumbersAdd(Communicator world) {
        try (GlobalArray array = GlobalArray.of(MemoryLayout.structLayout(JAVA_FLOAT, JAVA_FLOAT), 2)
                .create(world)) {
            float[] values = {1, 2, 3, -4};
            array.accumulate(Cells.whole(array), MemorySegment.ofArray(values), Op.SUM);
            array.scatter(new long[] {1}, MemorySegment.ofArray(values), Op.SUM);
            assertThrows(
                    IllegalArgumentException.class,
                    () -> array.accumulate(Cells.whole(array), MemorySegment.ofArray(values), Op.PRODUCT));
            array.sync();
            array.get(Cells.whole(array), MemorySegment.ofArray(values));
            assertArrayEquals(new float[] {3, 6, 12, -6}, values);
        }
    }

    @OnEveryTransport
    void aCopyMovesAnArrayToAnotherGrid(Communicator world) {
        try (GlobalArray slabs = GlobalArray.of(JAVA_LONG, 4, 9, 7)
                        .grid(0, 1, 1)
                        .ghosts(1)
                        .create(world);
                GlobalArray pencils = GlobalArray.of(JAVA_LONG, 4, 9, 7)
                        .grid(1, 1, 0)
                        .ghosts(2)
                        .create(world)) {
            for (int step = 1; step < 4; step++) {
                Cells.fill(slabs, step);
                pencils.copyFrom(slabs);
                Cells.fill(slabs, 0);
                pencils.copyFrom(pencils);
                Cells.assertHolds(pencils, step);
            }
        }
    }

    @Tag("slow")
    @Tag(Scale.FULL_SPEED_ONLY)
    @OnEveryTransport(ranks = 4, fabrics = Fabric.MIXED, seconds = 120)
    void anArrayMayHaveMoreElementsThanAnIntCounts(Communicator world) {
        long length = (1L << 31) + 1000;
        try (GlobalArray array =
                GlobalArray.of(JAVA_BYTE, length).ghosts(1).periodic(0).create(world)) {
            Box last = Box.of(new long[] {length - 2}, new long[] {2});
            array.accumulate(last, MemorySegment.ofArray(new byte[] {1, 2}), Op.SUM);
            array.sync();
            array.updateGhosts();
            byte[] seen = new byte[3];
            array.gather(new long[] {length - 1, 998, length - 2}, MemorySegment.ofArray(seen));
            assertArrayEquals(new byte[] {8, 0, 4}, seen);
            assertEquals(3, array.ownerOf(length - 1));
            assertEquals(world.rank() == 0 ? 8 : 0, array.local().get(JAVA_BYTE, 0));
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.TCP)
    void badDescriptionsAreRefused(Communicator world) {
        ByteOrder foreign =
                ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN) ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
        for (MemoryLayout element :
                List.of(ADDRESS, JAVA_INT.withOrder(foreign), MemoryLayout.structLayout(JAVA_INT, JAVA_INT))) {
            assertThrows(IllegalArgumentException.class, () -> GlobalArray.of(element, 4));
        }
        assertThrows(IllegalArgumentException.class, () -> GlobalArray.of(JAVA_INT));
        assertThrows(IllegalArgumentException.class, () -> GlobalArray.of(JAVA_INT, 4, -1));
        assertThrows(
                IllegalArgumentException.class,
                () -> GlobalArray.of(JAVA_INT, 4).ghosts(-1));
        assertThrows(
                IllegalArgumentException.class,
                () -> GlobalArray.of(JAVA_INT, 4).grid(1, 2));
        assertThrows(
                IndexOutOfBoundsException.class,
                () -> GlobalArray.of(JAVA_INT, 4).periodic(1));
        for (GlobalArray.Builder wrong : List.of(
                GlobalArray.of(JAVA_INT, 4).grid(3),
                GlobalArray.of(JAVA_INT, 1L << 31, 1L << 31),
                GlobalArray.of(JAVA_INT, 1, 1, 1).ghosts(100).periodic(0, 1, 2))) {
            assertThrows(IllegalArgumentException.class, () -> wrong.create(world));
        }
        assertThrows(
                OutOfResourcesException.class,
                () -> GlobalArray.of(JAVA_INT, 1L << 50).create(world));
        Cells.assertAllRefuse(
                world,
                IllegalArgumentException.class,
                () -> GlobalArray.of(JAVA_INT, 4).ghosts(world.rank()).create(world),
                "Rank 1",
                "ghosts 1",
                "ghosts 0");
        assertThrows(IllegalArgumentException.class, () -> Box.of(new long[] {0}, new long[] {1, 1}));
        assertThrows(IllegalArgumentException.class, () -> Box.of(new long[] {1}, new long[] {Long.MAX_VALUE}));
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.TCP)
    void badTransfersAreRefusedAndChangeNothing(Communicator world) {
        GlobalArray array = GlobalArray.of(JAVA_DOUBLE, 4, 4).create(world);
        try (array;
                GlobalArray other = GlobalArray.of(JAVA_LONG, 4, 4).create(world)) {
            MemorySegment ones = MemorySegment.ofArray(new double[16]).fill((byte) 1);
            Box all = Cells.whole(array);
            assertThrows(
                    IndexOutOfBoundsException.class, () -> array.put(Box.of(new long[] {1, 0}, array.shape()), ones));
            assertThrows(IndexOutOfBoundsException.class, () -> array.put(all, ones.asSlice(8)));
            assertThrows(IndexOutOfBoundsException.class, () -> array.scatter(new long[] {0, 16}, ones, Op.SUM));
            assertThrows(IndexOutOfBoundsException.class, () -> array.ownerOf(4, 0));
            assertThrows(IndexOutOfBoundsException.class, () -> array.localIndex(-1, 0));
            assertThrows(IllegalArgumentException.class, () -> array.localIndex(0));
            assertThrows(IllegalArgumentException.class, () -> array.put(Box.of(new long[1], new long[1]), ones));
            assertThrows(IllegalArgumentException.class, () -> array.gather(new long[1], ones.asReadOnly()));
            assertThrows(IllegalArgumentException.class, () -> array.accumulate(all, ones, Op.BIT_OR));
            assertThrows(IllegalArgumentException.class, () -> array.copyFrom(other));
            array.sync();
            assertArrayEquals(new double[8], array.local().toArray(JAVA_DOUBLE));
        }
        assertThrows(IllegalStateException.class, array::updateGhosts);
    }

    private static Box randomBox(Random random, long[] shape) {
        long[] start = Arrays.stream(shape).map(random::nextLong).toArray();
        long[] size = new long[shape.length];
        Arrays.setAll(size, axis -> 1 + random.nextLong(shape[axis] - start[axis]));
        return Box.of(start, size);
    }
}
