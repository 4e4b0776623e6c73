package dev.oriel.conformance.model;

import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.Element;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/**
 * One operation of a random program, on {@code count} longs that lie {@code stride} apart from index {@code first}.
 *
 * @param flushed whether its origin flushes after it, where the epoch allows that
 */
record Step(Step.Kind kind, int origin, int target, int first, int count, int stride, Op op, boolean flushed) {
    /** The size of each rank's part. */
    static final int LONGS = 6000;

    enum Kind {
        PUT,
        GET,
        ACCUMULATE,
        GET_ACCUMULATE
    }

    static Arbitrary<Step> among(int ranks) {
        Arbitrary<Integer> rank = Arbitraries.integers().between(0, ranks - 1);
        return Combinators.combine(
                        Arbitraries.of(Kind.class),
                        rank,
                        rank,
                        Arbitraries.integers().between(0, 40),
                        Arbitraries.of(1, 1, 1, 2, 5, 30, 600, 2900),
                        Arbitraries.integers().between(1, 2),
                        Arbitraries.of(Op.SUM, Op.SUM, Op.SUM, Op.REPLACE, Op.MAX, Op.BIT_XOR, Op.PRODUCT, Op.NO_OP),
                        Arbitraries.of(false, true))
                .as(Step::new);
    }

    /** Returns whether the outcome is fixed when this step follows another in one epoch. */
    boolean mayFollow(Step earlier, boolean passive) {
        if (target != earlier.target || indices().noneMatch(earlier::touches)) {
            return true;
        }
        if (origin == earlier.origin && ((passive && earlier.flushed) || (isAtomic() && earlier.isAtomic()))) {
            return true;
        }
        boolean commutes = kind == Kind.ACCUMULATE && op == earlier.op && op != Op.REPLACE;
        return kind == earlier.kind && (kind == Kind.GET || commutes);
    }

    /** Applies this step to the model of the target's part, and returns what it fetches. */
    long[] applyTo(long[] part) {
        long[] before = indices().mapToLong(index -> part[index]).toArray();
        long[] values = source().toArray(JAVA_LONG);
        Op effect = switch (kind) {
            case PUT -> Op.REPLACE;
            case GET -> Op.NO_OP;
            case ACCUMULATE, GET_ACCUMULATE -> op;
        };
        for (int i = 0; i < count; i++) {
            part[first + i * stride] = Element.apply(effect, before[i], values[i]);
        }
        return kind == Kind.GET || kind == Kind.GET_ACCUMULATE ? before : new long[count];
    }

    /** Issues this step in the simplest form that fits, and returns the memory that it fetches into. */
    MemorySegment issue(Window window, long base) {
        long offset = base + 8L * first;
        MemorySegment source = source();
        MemorySegment result = zeros(8L * count);
        if (count == 1) {
            long value = source.get(JAVA_LONG, 0);
            switch (kind) {
                case PUT -> window.put(target, offset, JAVA_LONG, value);
                case GET -> result.set(JAVA_LONG, 0, window.get(target, offset, JAVA_LONG));
                case ACCUMULATE -> window.accumulate(target, offset, JAVA_LONG, value, op);
                case GET_ACCUMULATE ->
                    result.set(JAVA_LONG, 0, window.fetchAndOp(target, offset, JAVA_LONG, value, op));
            }
        } else if (stride == 1) {
            switch (kind) {
                case PUT -> window.put(target, offset, source);
                case GET -> window.get(target, offset, result);
                case ACCUMULATE -> window.accumulate(target, offset, source, JAVA_LONG, op);
                case GET_ACCUMULATE -> window.getAccumulate(target, offset, source, result, JAVA_LONG, op);
            }
        } else {
            Datatype type = Datatype.vector(count, 1, stride, Datatype.of(JAVA_LONG));
            switch (kind) {
                case PUT -> window.put(target, offset, type, source);
                case GET -> window.get(target, offset, type, result);
                case ACCUMULATE -> window.accumulate(target, offset, type, source, op);
                case GET_ACCUMULATE -> window.getAccumulate(target, offset, type, source, result, op);
            }
        }
        return result;
    }

    private MemorySegment source() {
        return pattern(toString().hashCode(), 8L * count);
    }

    private boolean isAtomic() {
        return kind == Kind.ACCUMULATE || kind == Kind.GET_ACCUMULATE;
    }

    private IntStream indices() {
        return IntStream.range(0, count).map(i -> first + i * stride);
    }

    private boolean touches(int index) {
        return index >= first && (index - first) % stride == 0 && (index - first) / stride < count;
    }
}
