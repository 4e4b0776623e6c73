package dev.oriel.conformance.window;

import static dev.oriel.Communicator.NO_RANK;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Route;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

/** Contiguous puts and gets. */
class TransferTest {
    /** Sizes on both sides of the usual limits of inline data, fragments and staging buffers. */
    private static final int[] SIZES = {0, 1, 7, 8, 63, 221, 1000, 4096, 16_385, 65_536, 70_001, 1_048_579};

    private static final int ROOM = 1_100_000;

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void aPutChangesExactlyItsBytes(Communicator world) {
        WindowKind.forEach(world, ROOM, opened -> {
            for (int bytes : SIZES) {
                opened.window().fence();
                opened.window().put(next(world), opened.base(next(world)) + 5, pattern(world.rank() + bytes, bytes));
                opened.window().fence();
                assertZero(opened.local().asSlice(0, 5));
                assertPattern(previous(world) + bytes, opened.local().asSlice(5, bytes));
                assertZero(opened.local().asSlice(5L + bytes, 64));
            }
        });
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void aGetFillsExactlyItsDestination(Communicator world) {
        WindowKind.forEach(world, ROOM, opened -> {
            fill(opened.local().asSlice(3), world.rank());
            opened.window().fence();
            for (int bytes : SIZES) {
                MemorySegment buffer = zeros(bytes + 16L);
                opened.window().get(previous(world), opened.base(previous(world)) + 3, buffer.asSlice(8, bytes));
                opened.window().fence();
                assertZero(buffer.asSlice(0, 8));
                assertPattern(previous(world), buffer.asSlice(8, bytes));
                assertZero(buffer.asSlice(8L + bytes));
            }
        });
    }

    @OnEveryTransport
    void everyRankReachesEveryRankInOneEpoch(Communicator world) {
        int block = 3000;
        try (Window window = world.allocate((long) block * world.size())) {
            window.fence();
            for (int target : everyone(world)) {
                window.put(target, (long) block * world.rank(), pattern(100L * world.rank() + target, block));
            }
            window.fence();
            for (int origin : everyone(world)) {
                assertPattern(100L * origin + world.rank(), window.local().asSlice((long) block * origin, block));
            }
        }
    }

    @OnEveryTransport
    void partsAreZeroedAndMayDifferInSizeOrBeEmpty(Communicator world) {
        for (int round = 0; round < 2; round++) {
            try (Window window = world.allocate(5000L * world.rank())) {
                assertEquals(5000L * world.rank(), window.local().byteSize());
                assertZero(window.local());
                window.fence();
                for (int rank : everyone(world)) {
                    assertEquals(5000L * rank, window.sizeOf(rank));
                }
                window.put(next(world), 0, pattern(7, window.sizeOf(next(world))));
                window.put(next(world), window.sizeOf(next(world)), MemorySegment.NULL);
                window.fence();
                assertPattern(7, window.local());
            }
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void singleValuesGoInTheLayoutsByteOrderAndAlignment(Communicator world) {
        ValueLayout.OfLong bigEndian = JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN);
        WindowKind.forEach(world, 48, opened -> {
            Window window = opened.window();
            int target = next(world);
            long base = opened.base(target);
            window.fence();
            window.put(target, base, JAVA_LONG, Long.MIN_VALUE + 1);
            window.put(target, base + 8, JAVA_DOUBLE, -0.0);
            window.put(target, base + 16, bigEndian, 0x0102030405060708L);
            window.put(target, base + 24, JAVA_INT, -5);
            window.put(target, base + 28, JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN), 1);
            window.put(target, base + 33, JAVA_DOUBLE_UNALIGNED, Math.PI);
            window.fence();
            assertEquals(1, opened.local().get(JAVA_BYTE, 16));
            assertEquals(1, opened.local().get(JAVA_BYTE, 31));
            assertEquals(Long.MIN_VALUE + 1, window.get(target, base, JAVA_LONG));
            assertEquals(-0.0, window.get(target, base + 8, JAVA_DOUBLE));
            assertEquals(0x0102030405060708L, window.get(target, base + 16, bigEndian));
            assertEquals(-5, window.get(target, base + 24, JAVA_INT));
            assertEquals(Math.PI, window.get(target, base + 33, JAVA_DOUBLE_UNALIGNED));
            window.fence();
        });
    }

    @OnEveryTransport(ranks = {1, 3})
    void anOperationOnNoRankDoesNothing(Communicator world) {
        try (Window window = world.allocate(8)) {
            MemorySegment buffer = longs(5);
            try (var _ = window.lockAll()) {
                window.put(NO_RANK, 0, buffer);
                window.put(NO_RANK, 0, JAVA_LONG, 1);
                window.put(NO_RANK, 0, Datatype.of(JAVA_LONG), buffer);
                window.get(NO_RANK, 0, buffer);
                window.accumulate(NO_RANK, 0, buffer, JAVA_LONG, Op.SUM);
                window.accumulate(NO_RANK, 0, JAVA_LONG, 1, Op.SUM);
                window.getAccumulate(NO_RANK, 0, longs(1), buffer, JAVA_LONG, Op.SUM);
                window.putAndSignal(NO_RANK, 0, buffer, 0);
                window.signal(NO_RANK, 0);
                assertTrue(window.putAsync(NO_RANK, 0, buffer).test());
                assertTrue(window.getAsync(NO_RANK, 0, buffer).test());
                window.flush(NO_RANK);
                window.flushLocal(NO_RANK);
            }
            window.lockExclusive(NO_RANK).close();
            world.barrier();
            assertLongs(buffer, 5);
            assertZero(window.local());
            assertEquals(0, window.signalCount(0));
        }
    }

    @OnEveryTransport(ranks = {2, 5})
    void windowsDoNotDisturbEachOther(Communicator world) {
        try (Window fenced = world.allocate(8);
                Window locked = world.allocate(8)) {
            fenced.fence();
            try (var _ = locked.lockExclusive(next(world))) {
                fenced.put(next(world), 0, JAVA_LONG, 1);
                locked.put(next(world), 0, JAVA_LONG, 2);
            }
            fenced.fence();
            locked.sync();
            assertLongs(fenced.local(), 1);
            assertLongs(locked.local(), 2);
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void oneWindowsMemoryIsASourceAndADestinationForAnother(Communicator world) {
        try (Window from = world.allocate(200_000);
                Window to = world.allocate(100_000)) {
            fill(from.local().asSlice(0, 100_000), world.rank());
            to.fence();
            to.put(next(world), 0, from.local().asSlice(0, 100_000));
            to.fence();
            to.get(next(world), 0, from.local().asSlice(100_000));
            to.fence();
            assertPattern(world.rank(), from.local().asSlice(100_000));
        }
    }

    @OnEveryTransport
    void ranksThatShareMemoryLoadAndStoreEachOthersParts(Communicator world) {
        try (Window window = world.allocate(8L * world.size())) {
            for (int rank : everyone(world)) {
                assertEquals(sharesMemory(world, rank), window.segmentOf(rank).isPresent());
                window.segmentOf(rank).ifPresent(part -> part.setAtIndex(JAVA_LONG, world.rank(), 1));
            }
            window.sync();
            world.barrier();
            window.sync();
            for (int rank : everyone(world)) {
                assertEquals(sharesMemory(world, rank) ? 1 : 0, window.local().getAtIndex(JAVA_LONG, rank));
            }
        }
    }

    private static boolean sharesMemory(Communicator world, int rank) {
        return rank == world.rank() || world.routeTo(rank) == Route.SHARED_MEMORY;
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = 2, fabrics = Fabric.RDMA)
    void largeTransfersBetweenRegisteredMemoryCopyNothing(Communicator world) {
        int bytes = 2 << 20;
        try (Arena arena = world.newArena();
                Window window = world.allocate(bytes);
                var _ = window.lockAll()) {
            MemorySegment source = fill(arena.allocate(bytes), world.rank());
            MemorySegment destination = arena.allocate(bytes);
            long before = world.statistics().bytesCopied();
            window.put(next(world), 0, source);
            window.flush(next(world));
            window.get(next(world), 0, destination);
            window.flush(next(world));
            assertEquals(before, world.statistics().bytesCopied());
            assertPattern(world.rank(), destination);

            window.put(next(world), 0, MemorySegment.ofArray(new byte[bytes]));
            window.flush(next(world));
            assertTrue(world.statistics().bytesCopied() >= before + bytes, "the heap goes through staging");
        }
    }

    @OnEveryTransport(ranks = 2, fabrics = Fabric.TCP)
    void smallOperationsShareFragments(Communicator world) {
        try (Window window = world.allocate(80_000)) {
            window.fence();
            long before = world.statistics().fragmentsSent();
            for (long i = 0; i < 10_000; i++) {
                window.put(next(world), 8 * i, JAVA_LONG, i);
            }
            window.fence();
            long fragments = world.statistics().fragmentsSent() - before;
            assertTrue(fragments > 0 && fragments < 2500, fragments + " fragments for 10,000 puts");
            assertLongs(window.local(), LongStream.range(0, 10_000).toArray());
        }
    }

    /** Runs of one kind share a record, which other kinds, another window and a flush must each end. */
    @OnEveryTransport(ranks = 2)
    void runsOfSingleWordsKeepTheirKindAndOrder(Communicator world) {
        int words = Scale.down(3000);
        long[][] expected = new long[2][2 * words];
        Random random = new Random(Job.SEED);
        try (Window first = world.allocate(16L * words);
                Window second = world.allocate(16L * words, WindowOption.LONG_ATOMICS)) {
            try (var _ = first.lockAll();
                    var _ = second.lockAll()) {
                for (int word = 0; word < words; ) {
                    int which = random.nextInt(2);
                    Window window = which == 0 ? first : second;
                    int kind = random.nextInt(4);
                    for (int end = Math.min(words, word + 1 + random.nextInt(9)); word < end; word++) {
                        long value = random.nextLong();
                        int shared = words + word % 7;
                        if (kind == 0) {
                            window.put(next(world), 8L * word, JAVA_LONG, value);
                            expected[which][word] = value;
                        } else {
                            window.accumulate(
                                    next(world), 8L * shared, JAVA_LONG, value, kind == 1 ? Op.BIT_XOR : Op.SUM);
                            expected[which][shared] =
                                    kind == 1 ? expected[which][shared] ^ value : expected[which][shared] + value;
                        }
                    }
                    if (kind == 3) {
                        window.flush(next(world));
                    }
                }
            }
            world.barrier();
            first.sync();
            assertLongs(first.local(), expected[0]);
            assertLongs(second.local(), expected[1]);
        }
    }
}
