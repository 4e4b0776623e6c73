package dev.oriel.conformance.window;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.MemorySegment.ofArray;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.function.Executable;

/** A Java array holds only its own type. A call that takes it for another is refused, and nothing is sent. */
class ArrayTypeTest {
    private static final Datatype DOUBLES = Datatype.of(JAVA_DOUBLE).repeat(2);
    private static final MemoryLayout PAIR = structLayout(JAVA_DOUBLE, JAVA_INT, paddingLayout(4));
    private static final List<MemorySegment> LONGS = List.of(
            ofArray(new long[] {1, 2}),
            ofArray(new long[] {0, 1, 2}).asSlice(8),
            MemorySegment.ofBuffer(LongBuffer.wrap(new long[] {1, 2})));

    @OnEveryTransport(ranks = 3)
    void inAWindow(Communicator world) {
        int to = next(world);
        MemorySegment fine = zeros(16);
        try (Window window = world.allocate(16)) {
            window.fence();
            for (MemorySegment longs : LONGS) {
                assertRefused(
                        world,
                        () -> window.put(to, 0, DOUBLES, longs),
                        () -> window.put(to, 0, DOUBLES, longs.asReadOnly()),
                        () -> window.putAsync(to, 0, DOUBLES, longs, DOUBLES),
                        () -> window.get(to, 0, DOUBLES, longs),
                        () -> window.getAsync(to, 0, DOUBLES, longs, DOUBLES),
                        () -> window.accumulate(to, 0, longs, JAVA_DOUBLE, Op.SUM),
                        () -> window.accumulate(to, 0, longs, GlobalArray.COMPLEX_DOUBLE, Op.SUM),
                        () -> window.accumulate(to, 0, longs, PAIR, Op.MAX_LOCATION),
                        () -> window.accumulate(to, 0, longs, sequenceLayout(2, JAVA_DOUBLE), Op.REPLACE),
                        () -> window.accumulate(to, 0, DOUBLES, longs, Op.SUM),
                        () -> window.accumulate(to, 0, Datatype.of(PAIR), longs, Op.MAX_LOCATION),
                        () -> window.accumulateAsync(to, 0, DOUBLES, longs, DOUBLES, Op.SUM),
                        () -> window.getAccumulate(to, 0, longs, fine, JAVA_DOUBLE, Op.SUM),
                        () -> window.getAccumulate(to, 0, fine, longs, JAVA_DOUBLE, Op.NO_OP),
                        () -> window.getAccumulateAsync(to, 0, DOUBLES, fine, longs, Op.SUM),
                        () -> window.getAccumulate(to, 0, DOUBLES, fine, DOUBLES, longs, DOUBLES, Op.SUM));
            }
            ByteOrder foreign =
                    ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
            Datatype swapped = Datatype.of(JAVA_LONG.withOrder(foreign));
            assertMentions(
                    assertThrows(
                            IllegalArgumentException.class, () -> window.put(to, 0, swapped, ofArray(new long[] {1}))),
                    foreign + " long");
            window.fence();
            assertZero(window.local());
        }
    }

    @OnEveryTransport(ranks = 3)
    void inAMessageOrACollective(Communicator world) {
        MemorySegment longs = ofArray(new long[6]);
        MemorySegment two = longs.asSlice(0, 16);
        MemorySegment doubles = ofArray(new double[6]);
        MemorySegment fine = zeros(48);
        long[] sizes = {16, 16, 16};
        int self = world.rank();
        assertRefused(
                world,
                () -> world.send(next(world), 0, longs, DOUBLES),
                () -> world.sendAsync(next(world), 0, longs, DOUBLES),
                () -> world.receive(previous(world), 0, longs, DOUBLES),
                () -> world.receiveAsync(previous(world), 0, longs, DOUBLES),
                () -> world.reduce(0, longs, fine, JAVA_DOUBLE, Op.SUM),
                () -> world.reduceAsync(self, fine, longs, JAVA_DOUBLE, Op.SUM),
                () -> world.allReduce(longs, longs, JAVA_DOUBLE, Op.SUM),
                () -> world.allReduce(fine, longs, structLayout(JAVA_LONG, JAVA_DOUBLE), (_, _) -> {}),
                () -> world.allReduceAsync(longs, fine, JAVA_DOUBLE, Op.SUM),
                () -> world.reduceScatter(longs, fine.asSlice(0, 16), JAVA_DOUBLE, Op.SUM),
                () -> world.reduceScatter(fine, two, JAVA_DOUBLE, Op.SUM),
                () -> world.scan(longs, fine, JAVA_DOUBLE, Op.SUM),
                () -> world.exclusiveScan(fine, longs, JAVA_DOUBLE, Op.SUM),
                () -> world.gather(self, two, doubles),
                () -> world.gather(self, two, doubles, sizes),
                () -> world.scatter(self, doubles, two),
                () -> world.scatter(self, doubles, sizes, two),
                () -> world.allGather(two, doubles),
                () -> world.allGather(two, doubles, sizes),
                () -> world.allGatherAsync(two, doubles),
                () -> world.allToAll(longs, doubles),
                () -> world.allToAll(longs, sizes, doubles, sizes),
                () -> world.allToAllAsync(longs, doubles));
        assertEquals(3, world.allReduce(1, Op.SUM));
        assertTrue(world.tryProbe(Communicator.ANY_SOURCE, Communicator.ANY_TAG).isEmpty());
    }

    @OnEveryTransport(ranks = 3)
    void inAGlobalArray(Communicator world) {
        MemorySegment longs = LONGS.getFirst();
        Box box = Box.of(new long[2], new long[] {1, 2});
        try (GlobalArray array = GlobalArray.of(JAVA_DOUBLE, 3, 3).create(world)) {
            assertRefused(
                    world,
                    () -> array.put(box, longs),
                    () -> array.get(box, longs),
                    () -> array.getAsync(box, longs),
                    () -> array.accumulate(box, longs, Op.SUM),
                    () -> array.gather(new long[] {0, 8}, longs),
                    () -> array.scatter(new long[] {0, 8}, longs, Op.SUM),
                    () -> array.put(box, longs, 2),
                    () -> array.get(box, longs, 2),
                    () -> array.getAsync(box, longs, 2),
                    () -> array.accumulate(box, longs, 1, 2),
                    () -> array.accumulate(box, longs, 0.5, 2));
            array.sync();
            assertZero(array.local());
        }
    }

    /** Oriel tells an array's type by the class of its segment. This fails if a JDK stops having one for each type. */
    @OnEveryTransport(ranks = 1, fabrics = Fabric.SHM)
    void eachArrayHoldsItsOwnTypeAndBytesHoldAll(Communicator world) {
        Map<ValueLayout, MemorySegment> arrays = Map.of(
                JAVA_BYTE, ofArray(new byte[8]),
                JAVA_SHORT, ofArray(new short[4]),
                JAVA_CHAR, ofArray(new char[4]),
                JAVA_INT, ofArray(new int[2]),
                JAVA_LONG, ofArray(new long[1]),
                JAVA_FLOAT, ofArray(new float[2]),
                JAVA_DOUBLE, ofArray(new double[1]));
        arrays.forEach((held, array) -> arrays.keySet().forEach(element -> {
            Runnable sum = () -> world.allReduce(array.asReadOnly(), zeros(8), element, Op.SUM);
            if (held.equals(element) || held.equals(JAVA_BYTE)) {
                sum.run();
            } else {
                assertMentions(
                        assertThrows(IllegalArgumentException.class, sum::run),
                        "array of " + held.carrier(),
                        element.carrier() + " values");
            }
        }));
    }

    @OnEveryTransport(ranks = 3)
    void structsOfOneTypeAndPlainBytesStillMove(Communicator world) {
        Datatype pairs = Datatype.of(structLayout(JAVA_INT, JAVA_INT)).repeat(2);
        int to = next(world);
        try (Window window = world.allocate(32)) {
            window.fence();
            window.accumulate(to, 0, pairs, ofArray(new int[] {5, 1, 6, 2}), pairs, Op.MAX_LOCATION);
            MemorySegment bytes = ofArray(new byte[16]);
            bytes.set(JAVA_DOUBLE_UNALIGNED, 0, 1.5);
            window.accumulate(to, 16, bytes, PAIR, Op.MAX_LOCATION);
            window.fence();
            int[] located = new int[4];
            window.getAccumulate(to, 0, pairs, LONGS.getFirst(), ofArray(located), Op.NO_OP);
            long[] bits = new long[1];
            window.get(to, 16, ofArray(bits));
            window.fence();
            assertArrayEquals(new int[] {5, 1, 6, 2}, located);
            assertEquals(1.5, Double.longBitsToDouble(bits[0]));
        }
    }

    private static void assertRefused(Communicator world, Executable... calls) {
        for (int i = 0; i < calls.length; i++) {
            assertMentions(
                    assertThrows(IllegalArgumentException.class, calls[i], "call " + i),
                    "Rank " + world.rank(),
                    "long",
                    "double",
                    "nothing is converted");
        }
    }
}
