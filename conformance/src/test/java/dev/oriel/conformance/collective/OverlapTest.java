package dev.oriel.conformance.collective;

import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import java.lang.foreign.MemorySegment;
import java.util.function.BiConsumer;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** A result may overlap its source in any way. */
class OverlapTest {
    /** Each of two ranks' shares is more than one piece of a reduction. */
    private static final int LONGS = 140_000;

    @OnEveryTransport(ranks = 2)
    void reductions(Communicator world) {
        int share = LONGS / 2;
        for (int shift = -1; shift <= 1; shift++) {
            check(shift, LONGS, (in, out) -> world.allReduce(in, out, JAVA_LONG, Op.SUM), i -> 2 * i);
            check(shift, LONGS, (in, out) -> world.scan(in, out, JAVA_LONG, Op.SUM), i -> (world.rank() + 1) * i);
            check(
                    shift,
                    share,
                    (in, out) -> world.reduceScatter(in, out, JAVA_LONG, Op.SUM),
                    i -> 2 * (i + (long) world.rank() * share));
        }
    }

    @OnEveryTransport(ranks = 2)
    void aFetchingAccumulate(Communicator world) {
        for (int shift = -1; shift <= 1; shift++) {
            try (Window window = world.allocate(8L * LONGS)) {
                check(
                        shift,
                        LONGS,
                        (in, out) -> {
                            window.fence();
                            window.getAccumulate(next(world), 0, in, out, JAVA_LONG, Op.SUM);
                            window.fence();
                        },
                        _ -> 0);
                assertArrayEquals(
                        LongStream.range(0, LONGS).toArray(), window.local().toArray(JAVA_LONG));
            }
        }
    }

    /** The source counts up from 0, and the result starts so many elements behind it. */
    private static void check(
            int shift, int resultLongs, BiConsumer<MemorySegment, MemorySegment> call, LongUnaryOperator expected) {
        MemorySegment both = zeros(8L * (LONGS + 2));
        MemorySegment source = both.asSlice(8, 8L * LONGS)
                .copyFrom(MemorySegment.ofArray(LongStream.range(0, LONGS).toArray()));
        MemorySegment result = both.asSlice(8L + 8L * shift, 8L * resultLongs);
        call.accept(source, result);
        assertArrayEquals(LongStream.range(0, resultLongs).map(expected).toArray(), result.toArray(JAVA_LONG));
    }
}
