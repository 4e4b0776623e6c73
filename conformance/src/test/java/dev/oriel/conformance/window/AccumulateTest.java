package dev.oriel.conformance.window;

import static dev.oriel.WindowOption.LONG_ATOMICS;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.doubles;
import static dev.oriel.conformance.Data.ints;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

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
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

/** What each operator does to each element, through each form of accumulate. */
class AccumulateTest {
    /** Odd, so that a vectorised kernel has a tail. */
    private static final int COUNT = 67;

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void everyOperatorMatchesTheModelOnEveryElement(Communicator world) {
        try (Window window = world.allocate(2 * 16 * COUNT)) {
            for (Element element : Element.ALL) {
                for (Op op : element.operators()) {
                    assertMatchesTheModel(world, window, element, op, COUNT);
                }
            }
        }
    }

    @Tag("slow")
    @OnEveryTransport(ranks = {2, 3})
    void noElementIsSplitBetweenFragments(Communicator world) {
        int count = Scale.down(20_011);
        try (Window window = world.allocate(2L * 16 * count)) {
            assertMatchesTheModel(world, window, new Element(JAVA_SHORT), Op.SUM, count);
            assertMatchesTheModel(world, window, new Element(JAVA_DOUBLE), Op.PRODUCT, count);
            Element pair = new Element(Element.pair(JAVA_DOUBLE, JAVA_INT));
            assertMatchesTheModel(world, window, pair, Op.MAX_LOCATION, count);
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void everyOperatorMatchesTheModelWithLongAtomics(Communicator world) {
        try (Window window = world.allocate(2 * 8 * 5, LONG_ATOMICS)) {
            for (Op op : Element.LONG.operators()) {
                assertMatchesTheModel(world, window, Element.LONG, op, 5);
            }
        }
    }

    /** Accumulates into one half of the next rank's part, and get-accumulates into the other. */
    private static void assertMatchesTheModel(Communicator world, Window window, Element element, Op op, int count) {
        long bytes = count * element.layout().byteSize();
        MemorySegment preset = element.random(world.rank(), count);
        window.local().asSlice(0, bytes).copyFrom(preset);
        window.local().asSlice(bytes, bytes).copyFrom(preset);
        MemorySegment source = element.random(100 + world.rank(), count);
        MemorySegment fetched = zeros(bytes);
        window.fence();
        window.accumulate(next(world), 0, source, element.layout(), op);
        window.getAccumulate(next(world), bytes, source, fetched, element.layout(), op);
        window.fence();

        String what = op + " of " + element.layout();
        MemorySegment expected = element.combine(preset, element.random(100 + previous(world), count), op);
        assertSameBytes(expected, window.local().asSlice(0, bytes), what);
        assertSameBytes(expected, window.local().asSlice(bytes, bytes), "fetching " + what);
        assertSameBytes(element.random(next(world), count), fetched, "what was fetched by " + what);
    }

    @OnEveryTransport
    void accumulatesFromAllRanksAddUp(Communicator world) {
        int count = Scale.down(30_000);
        WindowKind.forEach(world, 8L * count, opened -> {
            MemorySegment source = longs(LongStream.range(0, count).toArray());
            opened.window().fence();
            for (int target : everyone(world)) {
                opened.window().accumulate(target, opened.base(target), source, JAVA_LONG, Op.SUM);
            }
            opened.window().fence();
            assertLongs(
                    opened.local(),
                    LongStream.range(0, count).map(i -> i * world.size()).toArray());
        });
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void everyOperatorMatchesTheModelOnSingleValues(Communicator world) {
        int target = next(world);
        try (Window window = world.allocate(24);
                var _ = window.lockAll()) {
            for (Op op : Element.LONG.operators()) {
                window.accumulate(target, 0, JAVA_LONG, Long.MAX_VALUE, Op.REPLACE);
                window.accumulate(target, 0, JAVA_LONG, -6, op);
                long once = Element.apply(op, Long.MAX_VALUE, -6);
                assertEquals(once, window.fetchAndOp(target, 0, JAVA_LONG, 12, op), op::name);
                assertEquals(Element.apply(op, once, 12), window.fetchAndOp(target, 0, JAVA_LONG, 0, Op.NO_OP));

                window.accumulate(target, 12, JAVA_INT, Integer.MAX_VALUE, Op.REPLACE);
                window.accumulate(target, 12, JAVA_INT, -6, op);
                int onceInt = (int) Element.apply(op, Integer.MAX_VALUE, -6);
                assertEquals(onceInt, window.fetchAndOp(target, 12, JAVA_INT, 12, op), op::name);
                assertEquals(
                        (int) Element.apply(op, onceInt, 12), window.fetchAndOp(target, 12, JAVA_INT, 0, Op.NO_OP));
            }
            for (Op op : new Element(JAVA_DOUBLE).operators()) {
                window.accumulate(target, 16, JAVA_DOUBLE, 1.5, Op.REPLACE);
                window.accumulate(target, 16, JAVA_DOUBLE, -0.25, op);
                double once = Element.apply(op, 1.5, -0.25);
                assertEquals(once, window.fetchAndOp(target, 16, JAVA_DOUBLE, 3.0, op), op::name);
                assertEquals(Element.apply(op, once, 3.0), window.fetchAndOp(target, 16, JAVA_DOUBLE, 0, Op.NO_OP));
            }
            assertEquals(0, window.get(target, 8, JAVA_INT), "the neighbour of the int");
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void minAndMaxTreatNanAndSignedZeroAsJavaDoes(Communicator world) {
        double[] special = {Double.NaN, 0.0, -0.0, 1, Double.NEGATIVE_INFINITY, Double.MIN_VALUE};
        double[] left = IntStream.range(0, 36).mapToDouble(i -> special[i / 6]).toArray();
        double[] right = IntStream.range(0, 36).mapToDouble(i -> special[i % 6]).toArray();
        try (Window window = world.allocate(8 * 36)) {
            for (Op op : List.of(Op.MIN, Op.MAX)) {
                window.local().copyFrom(doubles(left));
                window.fence();
                window.accumulate(next(world), 0, doubles(right), JAVA_DOUBLE, op);
                window.fence();
                assertArrayEquals(
                        IntStream.range(0, 36)
                                .mapToDouble(i -> Element.apply(op, left[i], right[i]))
                                .toArray(),
                        window.local().toArray(JAVA_DOUBLE));
            }
        }
    }

    @OnEveryTransport
    void aTieBetweenLocationsGoesToTheLowerIndex(Communicator world) {
        StructLayout pair = Element.pair(JAVA_INT, JAVA_INT);
        try (Window window = world.allocate(16)) {
            window.local().copyFrom(ints(7, 1000, 7, 1000));
            window.fence();
            window.accumulate(0, 0, ints(7, 100 - world.rank()), pair, Op.MIN_LOCATION);
            window.accumulate(0, 8, ints(7, 100 - world.rank()), pair, Op.MAX_LOCATION);
            window.fence();
            int index = world.rank() == 0 ? 100 - last(world) : 1000;
            assertArrayEquals(new int[] {7, index, 7, index}, window.local().toArray(JAVA_INT));
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aFetchWithNoOpIgnoresItsSource(Communicator world) {
        try (Window window = world.allocate(24)) {
            window.local().copyFrom(longs(1, 2, world.rank()));
            MemorySegment fetched = zeros(24);
            MemorySegment typed = zeros(16);
            window.fence();
            window.getAccumulate(next(world), 0, MemorySegment.NULL, fetched, JAVA_LONG, Op.NO_OP);
            Datatype ends = Datatype.vector(2, 1, 2, Datatype.of(JAVA_LONG));
            window.getAccumulate(next(world), 0, ends, MemorySegment.NULL, typed, Op.NO_OP);
            window.fence();
            assertLongs(fetched, 1, 2, next(world));
            assertLongs(typed, 1, next(world));
            assertLongs(window.local(), 1, 2, world.rank());
        }
    }
}
