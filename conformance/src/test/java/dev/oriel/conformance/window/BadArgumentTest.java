package dev.oriel.conformance.window;

import static dev.oriel.Assertion.NO_PRECEDE;
import static dev.oriel.Assertion.NO_SUCCEED;
import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.WindowOption.LONG_ATOMICS;
import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.DatatypeMismatchException;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.conformance.Element;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Operations;
import dev.oriel.conformance.Threads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;

/** A bad argument throws at the origin, changes nothing and leaves the window usable. */
@SuppressWarnings("MustBeClosedChecker") // Arenas in the wrong state are among the arguments.
class BadArgumentTest {
    private static final Datatype LONG = Datatype.of(JAVA_LONG);

    @OnEveryTransport(ranks = {1, 3})
    void aRankThatIsNoMember(Communicator world) {
        assertRefused(
                world,
                IndexOutOfBoundsException.class,
                (window, _) -> IntStream.of(world.size(), ANY_SOURCE, Integer.MIN_VALUE)
                        .boxed()
                        .flatMap(rank -> Stream.concat(
                                Operations.all(window, rank, 0).stream(),
                                Stream.<Executable>of(
                                        () -> window.sizeOf(rank),
                                        () -> window.segmentOf(rank),
                                        () -> window.flush(rank),
                                        () -> window.post(rank),
                                        () -> window.signal(rank, 0),
                                        () -> window.lockShared(rank))))
                        .toList());
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void anAccessOutsideTheTargetsPart(Communicator world) {
        assertRefused(
                world,
                IndexOutOfBoundsException.class,
                (window, target) -> LongStream.of(
                                -8, window.sizeOf(target), 1L << 32, Long.MAX_VALUE - 7, Long.MIN_VALUE)
                        .boxed()
                        .flatMap(offset -> Operations.all(window, target, offset).stream())
                        .toList());
    }

    @OnEveryTransport(ranks = {1, 3})
    void anAccessThatOnlyEndsOutside(Communicator world) {
        assertRefused(
                world,
                IndexOutOfBoundsException.class,
                (window, target) -> List.of(
                        () -> window.put(target, window.sizeOf(target) - 7, longs(-1)),
                        () -> window.put(target, 0, Datatype.vector(2, 1, 1000, LONG), longs(1, 1)),
                        () -> window.put(target, 0, Datatype.vector(2, 1, -1, LONG), longs(1, 1)),
                        () -> window.put(target, 0, LONG.repeat(2), longs(1, 1), Datatype.vector(2, 1, 2, LONG)),
                        () -> window.get(target, 0, LONG.repeat(2), zeros(16), Datatype.vector(2, 1, -1, LONG)),
                        () -> window.putAndSignal(target, window.sizeOf(target), longs(1), 0),
                        () -> window.putAndSignal(target, 0, longs(1), 256),
                        () -> window.signal(target, -1),
                        () -> window.signalCount(256),
                        () -> window.awaitSignal(256, 0),
                        () -> window.awaitSignal(0, 1, world.size())));
    }

    @OnEveryTransport(ranks = {1, 3})
    void sizesAlignmentsAndAssertionsThatDoNotFit(Communicator world) {
        ValueLayout.OfLong foreign = JAVA_LONG.withOrder(
                ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        assertRefused(
                world,
                IllegalArgumentException.class,
                (window, target) -> List.of(
                        () -> window.put(target, 4, JAVA_LONG, 1),
                        () -> window.get(target, 2, JAVA_INT),
                        () -> window.fetchAndOp(target, 4, JAVA_DOUBLE, 1, Op.SUM),
                        () -> window.compareAndExchange(target, 0, foreign, 0, 1),
                        () -> window.accumulate(target, 0, foreign, 1, Op.SUM),
                        () -> window.accumulate(target, 0, longs(1), foreign, Op.SUM),
                        () -> window.accumulate(target, 0, pattern(1, 12), JAVA_LONG, Op.SUM),
                        () -> window.accumulate(target, 0, LONG.repeat(2), longs(1), Op.SUM),
                        () -> window.getAccumulate(target, 0, longs(1), zeros(16), JAVA_LONG, Op.SUM),
                        () -> window.getAccumulate(target, 0, longs(1), zeros(8).asReadOnly(), JAVA_LONG, Op.SUM),
                        () -> window.get(target, 0, zeros(8).asReadOnly()),
                        () -> window.get(target, 0, LONG, zeros(16)),
                        () -> window.put(target, 0, LONG.repeat(2), longs(1)),
                        () -> window.put(target, 0, LONG, longs(1, 1), LONG.repeat(2)),
                        () -> window.lockShared(target, NO_SUCCEED),
                        () -> window.post(new int[] {target}, NO_PRECEDE)));
    }

    @OnEveryTransport(ranks = {1, 3})
    void anOperatorThatDoesNotApplyToTheElement(Communicator world) {
        assertRefused(
                world,
                IllegalArgumentException.class,
                (window, target) -> Element.ALL.stream()
                        .flatMap(element -> Arrays.stream(Op.values())
                                .filter(op -> !element.operators().contains(op))
                                .<Executable>map(op ->
                                        () -> window.accumulate(target, 0, element.random(1, 2), element.layout(), op)))
                        .toList());
    }

    @OnEveryTransport(ranks = {1, 3})
    void typesOfDifferentElements(Communicator world) {
        Datatype mixed = Datatype.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_DOUBLE));
        assertRefused(
                world,
                DatatypeMismatchException.class,
                (window, target) -> List.of(
                        () -> window.put(target, 0, LONG, longs(1), Datatype.of(JAVA_DOUBLE)),
                        () -> window.put(target, 0, LONG.repeat(2), longs(1, 1), mixed),
                        () -> window.get(
                                target, 0, LONG, zeros(8), Datatype.of(JAVA_INT).repeat(2)),
                        () -> window.accumulate(target, 0, LONG, longs(1), Datatype.of(JAVA_DOUBLE), Op.SUM),
                        () -> window.accumulate(target, 0, mixed, longs(1, 1), mixed, Op.SUM)));
    }

    @OnEveryTransport(ranks = {1, 3})
    void aSegmentWhoseArenaIsClosed(Communicator world) {
        for (Arena arena : List.of(Arena.ofConfined(), Arena.ofShared(), world.newArena())) {
            MemorySegment dead = fill(arena.allocate(16, 8), 1);
            arena.close();
            assertRefused(world, IllegalStateException.class, (window, target) -> usesOf(dead, window, target));
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void aSegmentConfinedToAnotherThread(Communicator world) {
        AtomicReference<MemorySegment> foreign = new AtomicReference<>();
        Threads.start(() -> foreign.set(fill(Arena.ofConfined().allocate(16, 8), 1)))
                .join();
        assertRefused(world, WrongThreadException.class, (window, target) -> usesOf(foreign.get(), window, target));
    }

    @OnEveryTransport(ranks = {1, 3})
    void aNull(Communicator world) {
        assertRefused(
                world,
                NullPointerException.class,
                (window, target) -> List.of(
                        () -> window.put(target, 0, null),
                        () -> window.get(target, 0, (MemorySegment) null),
                        () -> window.put(target, 0, null, longs(1)),
                        () -> window.accumulate(target, 0, JAVA_LONG, 1, null),
                        () -> window.accumulate(target, 0, longs(1), (MemoryLayout) null, Op.SUM)));
    }

    @OnEveryTransport(ranks = {1, 2, 5})
    void anImpossibleSizeOnOneRankFailsTheAllocationOnAll(Communicator world) {
        assertThrows(IllegalArgumentException.class, () -> world.allocate(-1));
        for (long bytes : new long[] {1L << 50, Long.MAX_VALUE}) {
            assertMentions(
                    assertThrows(
                            OutOfResourcesException.class,
                            () -> world.allocate(world.rank() == last(world) ? bytes : 8)),
                    "memory");
        }
        try (Window window = world.allocate(8)) {
            assertZero(window.local());
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void optionsThatDifferBetweenRanks(Communicator world) {
        WindowOption[] options = world.rank() == 0 ? new WindowOption[] {LONG_ATOMICS} : new WindowOption[0];
        assertThrows(OrielException.class, () -> world.allocate(8, options));
    }

    private static List<Executable> usesOf(MemorySegment segment, Window window, int target) {
        return List.of(
                () -> window.put(target, 0, segment),
                () -> window.putAsync(target, 0, LONG.repeat(2), segment),
                () -> window.get(target, 0, segment),
                () -> window.accumulate(target, 0, segment, JAVA_LONG, Op.SUM),
                () -> window.getAccumulate(target, 0, longs(1, 1), segment, JAVA_LONG, Op.SUM),
                () -> window.putAndSignal(target, 0, segment, 0));
    }

    /** Parts differ in size, so that a check against the origin's own would be caught. */
    private static void assertRefused(
            Communicator world, Class<? extends Throwable> type, BiFunction<Window, Integer, List<Executable>> calls) {
        try (Window window = world.allocate(64 + 64L * world.rank())) {
            try (var _ = window.lockAll()) {
                List<Executable> refused = calls.apply(window, next(world));
                for (int i = 0; i < refused.size(); i++) {
                    assertThrows(type, refused.get(i), "call " + i);
                }
                window.put(next(world), 56, JAVA_LONG, 9);
            }
            world.barrier();
            MemorySegment expected = zeros(window.local().byteSize());
            expected.set(JAVA_LONG, 56, 9);
            assertSameBytes(expected, window.local(), "the window");
            assertEquals(0, window.signalCount(0));
        }
    }
}
