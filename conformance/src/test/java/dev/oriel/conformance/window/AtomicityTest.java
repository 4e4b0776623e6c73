package dev.oriel.conformance.window;

import static dev.oriel.WindowOption.LONG_ATOMICS;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.doubles;
import static dev.oriel.conformance.Data.ints;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.Element;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.function.Executable;

/** Atomic calls under contention, and their order. */
class AtomicityTest {
    private static final int ROUNDS = Scale.down(100);

    /** With four mixed ranks, the counter's users are its owner and one by each transport. */
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {1, 2, 3, 4})
    void ticketsFromOneCounterAllDiffer(Communicator world) {
        withBothAtomicDomains(world, 8, opened -> {
            MemorySegment mine = zeros(8L * ROUNDS);
            try (var _ = opened.window().lockAll()) {
                for (int i = 0; i < ROUNDS; i++) {
                    mine.setAtIndex(JAVA_LONG, i, opened.window().fetchAndOp(0, opened.base(0), JAVA_LONG, 1, Op.SUM));
                }
            }
            MemorySegment all = zeros(mine.byteSize() * world.size());
            world.allGather(mine, all);
            long total = (long) ROUNDS * world.size();
            assertArrayEquals(
                    LongStream.range(0, total).toArray(),
                    Arrays.stream(all.toArray(JAVA_LONG)).sorted().toArray());
            assertLongs(opened.local(), world.rank() == 0 ? total : 0);
        });
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 5})
    void compareAndExchangeIsAtomicAgainstAccumulates(Communicator world) {
        int rounds = Scale.down(20);
        withBothAtomicDomains(world, 8, opened -> {
            Window window = opened.window();
            try (var _ = window.lockAll()) {
                long guess = 0;
                for (int done = 0; done < rounds; ) {
                    long found = window.compareAndExchange(0, opened.base(0), JAVA_LONG, guess, guess + 1);
                    if (found == guess) {
                        window.accumulate(0, opened.base(0), JAVA_LONG, 1000, Op.SUM);
                        window.accumulate(0, opened.base(0), JAVA_LONG, -1, Op.MAX);
                        done++;
                    }
                    guess = found;
                }
            }
            world.barrier();
            assertLongs(opened.local(), world.rank() == 0 ? 1001L * rounds * world.size() : 0);
        });
    }

    @OnEveryTransport
    void oneRankWinsACompareAndExchangeOfAnInt(Communicator world) {
        try (Window window = world.allocate(8)) {
            window.local().copyFrom(ints(9, -1));
            window.fence();
            int found = window.compareAndExchange(last(world), 4, JAVA_INT, -1, world.rank());
            window.fence();
            assertEquals(1, world.allReduce(found == -1 ? 1 : 0, Op.SUM));
            assertEquals(found == -1 ? world.rank() : found, window.get(last(world), 4, JAVA_INT));
            assertEquals(9, window.get(last(world), 0, JAVA_INT));
            window.fence();
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {1, 2, 3})
    void accumulatesFromOneOriginApplyInOrder(Communicator world) {
        int count = 1500;
        MemorySegment ones = longs(LongStream.range(0, count).map(_ -> 1).toArray());
        withBothAtomicDomains(world, 8L * count, opened -> {
            Window window = opened.window();
            int target = next(world);
            long lastWord = opened.base(target) + 8L * (count - 1);
            try (var _ = window.lockAll()) {
                window.accumulate(target, opened.base(target), ones, JAVA_LONG, Op.REPLACE);
                long expected = 1;
                for (int i = 0; i < ROUNDS / 2; i++) {
                    window.accumulate(target, lastWord, JAVA_LONG, 3, Op.PRODUCT);
                    window.accumulate(target, lastWord, longs(i), JAVA_LONG, Op.SUM);
                    expected = expected * 3 + i;
                }
                assertEquals(expected, window.fetchAndOp(target, lastWord, JAVA_LONG, 0, Op.NO_OP));
            }
        });
    }

    @OnEveryTransport(ranks = {2, 3, 5})
    void aPairIsNeverSeenHalfReplaced(Communicator world) {
        StructLayout pair = Element.pair(JAVA_LONG, JAVA_LONG);
        try (Window window = world.allocate(16);
                var _ = window.lockAll()) {
            MemorySegment halves = zeros(16);
            for (long i = 1; i <= 3L * ROUNDS; i++) {
                if (world.rank() % 2 == 0) {
                    halves.copyFrom(longs(i, i));
                    window.accumulate(0, 0, halves, pair, Op.REPLACE);
                } else {
                    window.getAccumulate(0, 0, MemorySegment.NULL, halves, pair, Op.NO_OP);
                }
                window.flush(0);
                assertEquals(halves.get(JAVA_LONG, 0), halves.get(JAVA_LONG, 8));
            }
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void longAtomicsTakeOnlyAlignedLongsButLeavePutsFree(Communicator world) {
        int target = next(world);
        try (Window window = world.allocate(24, LONG_ATOMICS)) {
            window.fence();
            List<Executable> refused = List.of(
                    () -> window.accumulate(target, 0, JAVA_INT, 1, Op.SUM),
                    () -> window.fetchAndOp(target, 0, JAVA_DOUBLE, 1, Op.SUM),
                    () -> window.compareAndExchange(target, 0, JAVA_INT, 0, 1),
                    () -> window.fetchAndOp(target, 4, JAVA_LONG_UNALIGNED, 1, Op.SUM),
                    () -> window.accumulate(target, 4, longs(1), JAVA_LONG_UNALIGNED, Op.SUM),
                    () -> window.accumulate(
                            target, 0, Datatype.vectorInBytes(2, 1, 12, Datatype.of(JAVA_LONG)), longs(1, 1), Op.SUM),
                    () -> window.accumulate(target, 0, doubles(1), JAVA_DOUBLE, Op.SUM));
            refused.forEach(call -> assertThrows(IllegalArgumentException.class, call));
            window.put(target, 9, JAVA_INT_UNALIGNED, -1);
            window.accumulate(target, 0, Datatype.vector(2, 1, 2, Datatype.of(JAVA_LONG)), longs(4, 5), Op.SUM);
            window.fence();
            assertEquals(4, window.local().get(JAVA_LONG, 0));
            assertEquals(-1, window.local().get(JAVA_INT_UNALIGNED, 9));
            assertEquals(5, window.local().get(JAVA_LONG, 16));
        }
    }

    private static void withBothAtomicDomains(Communicator world, long bytes, Consumer<WindowKind.Opened> test) {
        WindowKind.forEach(world, bytes, test);
        WindowKind.forEach(world, bytes, test, LONG_ATOMICS);
    }
}
