package dev.oriel.conformance.data;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Request;
import dev.oriel.conformance.Checks;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.data.DistributedArray;
import dev.oriel.data.DistributedArray.Patch;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

class DistributedArrayTest {
    private static final int ROWS = 23;
    private static final int COLUMNS = 31;
    private static final Patch WHOLE = new Patch(0, 0, ROWS, COLUMNS);

    /** All ranks draw the same numbers, so each keeps the same model. */
    @OnEveryTransport
    void randomPatchesBehaveAsInAPlainMatrix(Communicator world) {
        Random random = new Random(7);
        double[] model = new double[ROWS * COLUMNS];
        try (DistributedArray array = DistributedArray.create(world, ROWS, COLUMNS)) {
            for (int round = 0; round < 30; round++) {
                int row = random.nextInt(ROWS);
                int column = random.nextInt(COLUMNS);
                Patch patch =
                        new Patch(row, column, random.nextInt(ROWS - row + 1), random.nextInt(COLUMNS - column + 1));
                int stride = (int) patch.columns() + random.nextInt(3);
                double[] values = random.ints(patch.rows() * stride, -99, 99)
                        .asDoubleStream()
                        .toArray();
                boolean puts = random.nextBoolean();
                int writer = random.nextInt(world.size());
                double scale = random.nextInt(3);
                for (int i = 0; i < patch.rows(); i++) {
                    for (int j = 0; j < patch.columns(); j++) {
                        int cell = (row + i) * COLUMNS + column + j;
                        double value = values[i * stride + j];
                        model[cell] = puts ? value : model[cell] + world.size() * scale * value;
                    }
                }

                if (!puts) {
                    array.accumulate(patch, MemorySegment.ofArray(values), stride, scale);
                } else if (world.rank() == writer) {
                    array.put(patch, MemorySegment.ofArray(values), stride);
                }
                Arrays.fill(values, Double.NaN); // The source is free on return.
                array.sync();

                double[] seen = new double[model.length];
                array.get(WHOLE, MemorySegment.ofArray(seen), COLUMNS);
                assertArrayEquals(model, seen, 0);
                array.sync();
            }
        }
    }

    @OnEveryTransport(ranks = 4)
    void aRequestCompletesWhenEveryOwnersPieceHasArrived(Communicator world) {
        try (Arena arena = world.newArena();
                DistributedArray array = DistributedArray.create(world, ROWS, COLUMNS)) {
            Patch own = array.patchOf(world.rank());
            for (long i = 0; i < own.rows() * own.columns(); i++) {
                long cell = (own.row() + i / own.columns()) * COLUMNS + own.column() + i % own.columns();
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
        try (DistributedArray array = DistributedArray.create(world, 1, 2);
                DistributedArray empty = DistributedArray.create(world, 0, 9)) {
            double[] values = {1, 2};
            array.accumulate(new Patch(0, 0, 1, 2), MemorySegment.ofArray(values), 2, 1);
            array.sync();
            array.get(new Patch(0, 0, 1, 2), MemorySegment.ofArray(values), Long.MAX_VALUE);
            assertArrayEquals(new double[] {5, 10}, values);
            assertEquals(0, empty.local().byteSize());
            assertTrue(
                    empty.getAsync(new Patch(0, 0, 0, 9), MemorySegment.NULL, 9).test());
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.TCP)
    void badArgumentsAreRefusedAndChangeNothing(Communicator world) {
        assertThrows(IllegalArgumentException.class, () -> DistributedArray.create(world, 4, 4 + world.rank()));
        assertThrows(IllegalArgumentException.class, () -> DistributedArray.create(world, -1, 4));
        assertThrows(IllegalArgumentException.class, () -> DistributedArray.create(world, 1L << 31, 1L << 31));
        assertThrows(OutOfResourcesException.class, () -> DistributedArray.create(world, 1L << 24, 1L << 24));
        assertThrows(IllegalArgumentException.class, () -> new Patch(0, -1, 1, 1));
        try (DistributedArray array = DistributedArray.create(world, 4, 4)) {
            MemorySegment ones = MemorySegment.ofArray(new double[16]).fill((byte) 1);
            Patch all = new Patch(0, 0, 4, 4);
            assertThrows(IndexOutOfBoundsException.class, () -> array.put(new Patch(1, 0, 4, 4), ones, 4));
            assertThrows(IndexOutOfBoundsException.class, () -> array.put(new Patch(1, 0, Long.MAX_VALUE, 4), ones, 4));
            assertThrows(IndexOutOfBoundsException.class, () -> array.put(all, ones.asSlice(8), 4));
            assertThrows(IndexOutOfBoundsException.class, () -> array.accumulate(all, ones, Long.MAX_VALUE, 2));
            assertThrows(IllegalArgumentException.class, () -> array.put(all, ones, 3));
            assertThrows(IllegalArgumentException.class, () -> array.get(all, ones.asReadOnly(), 4));
            assertThrows(IndexOutOfBoundsException.class, () -> array.patchOf(2));
            array.sync();
            assertArrayEquals(new double[8], array.local().toArray(JAVA_DOUBLE));
        }
    }
}
