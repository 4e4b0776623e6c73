package dev.oriel.conformance.model;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.oriel.conformance.Scale;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/** Random nested shapes, with gaps, overlaps, empty blocks and negative strides. */
final class Shapes {
    private static final List<ValueLayout> VALUES = List.of(JAVA_BYTE, JAVA_SHORT, JAVA_INT, JAVA_LONG);

    private final Random random;
    private final List<ValueLayout> values;

    private Shapes(Random random, List<ValueLayout> values) {
        this.random = random;
        this.values = values;
    }

    /** Half hold one kind of element, as accumulates need, and some outgrow a fragment. */
    static Arbitrary<Shape> any() {
        return Arbitraries.randomValue(random -> {
            List<ValueLayout> values =
                    random.nextBoolean() ? VALUES : List.of(VALUES.get(random.nextInt(VALUES.size())));
            Shape shape = new Shapes(random, values).shape(random.nextInt(1, 5));
            return random.nextInt(8) == 0
                    ? shape.repeat(1 + Scale.down(20_000) / shape.cells().size())
                    : shape;
        });
    }

    private Shape shape(int depth) {
        if (depth == 0) {
            ValueLayout value = values.get(random.nextInt(values.size()));
            return random.nextInt(4) == 0 ? Shape.padded(value, upTo(3)) : Shape.value(value);
        }
        Shape inner = shape(depth - 1);
        long unit = Math.max(1, inner.extent());
        int blocks = upTo(4);
        return switch (random.nextInt(8)) {
            case 0 -> inner.repeat(blocks);
            case 1 -> inner.vector(blocks, upTo(3), random.nextInt(-5, 7), false);
            case 2 -> inner.vector(blocks, upTo(2), random.nextLong(-4 * unit, 6 * unit), true);
            case 3 ->
                inner.indexed(lengths(blocks), random.longs(blocks, -6, 20).toArray(), false);
            case 4 ->
                inner.indexed(
                        lengths(blocks),
                        random.longs(blocks, -6 * unit, 20 * unit).toArray(),
                        true);
            case 5 ->
                Shape.struct(
                        lengths(3),
                        random.longs(3, -9 * unit, 30 * unit).toArray(),
                        List.of(inner, shape(depth - 1), shape(0)));
            case 6 -> box(inner, upTo(3));
            default -> inner.resized(random.nextInt(-8, 9), random.nextLong(2 * unit + 1));
        };
    }

    private Shape box(Shape element, int dimensions) {
        long[] subsizes = random.longs(dimensions, 1, 3).toArray();
        long[] starts = random.longs(dimensions, 0, 2).toArray();
        long[] sizes = IntStream.range(0, dimensions)
                .mapToLong(i -> starts[i] + subsizes[i] + random.nextInt(2))
                .toArray();
        return element.subarray(sizes, subsizes, starts);
    }

    /** The first block is never empty, so no shape is. */
    private long[] lengths(int blocks) {
        return IntStream.range(0, blocks)
                .mapToLong(i -> i == 0 ? upTo(3) : random.nextInt(3))
                .toArray();
    }

    private int upTo(int most) {
        return random.nextInt(1, most + 1);
    }
}
