package dev.oriel.examples;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;
import java.util.function.DoubleBinaryOperator;

/**
 * Multiplies two distributed matrices, tile by tile. Ranks draw tasks from a shared counter, so a fast rank does more of
 * them, and each fetches the tiles that it needs from whoever owns them.
 *
 * <pre>bin/oriel run -n 4 examples/src/main/java/dev/oriel/examples/MatrixMultiply.java [ORDER]</pre>
 */
public final class MatrixMultiply {
    private static final int TILE = 96;

    private MatrixMultiply() {}

    public static void main(String[] args) {
        int order = args.length > 0 ? Integer.parseInt(args[0]) : 500;
        try (Communicator world = Oriel.join();
                GlobalArray a = GlobalArray.of(JAVA_DOUBLE, order, order).create(world);
                GlobalArray b = GlobalArray.of(JAVA_DOUBLE, order, order).create(world);
                GlobalArray c = GlobalArray.of(JAVA_DOUBLE, order, order).create(world);
                Window counter = world.allocate(world.rank() == 0 ? Long.BYTES : 0, WindowOption.LONG_ATOMICS)) {
            fill(a, world.rank(), (row, column) -> row + column);
            fill(b, world.rank(), (row, column) -> row - column);

            long tiles = Math.ceilDiv(order, TILE);
            int done = 0;
            try (var _ = counter.lockShared(0)) {
                for (long task = draw(counter); task < tiles * tiles * tiles; task = draw(counter)) {
                    long i = task / tiles / tiles;
                    long j = task / tiles % tiles;
                    long k = task % tiles;
                    double[] product = multiply(fetch(a, tile(i, k, order)), fetch(b, tile(k, j, order)));
                    // Other ranks may add to the same tile meanwhile: an accumulate is atomic.
                    c.accumulate(tile(i, j, order), MemorySegment.ofArray(product), Op.SUM, TILE);
                    done++;
                }
            }
            c.sync();

            check(c, world.rank(), order);
            System.out.println("matrix multiply: rank " + world.rank() + " did " + done + " tasks, correct");
        }
    }

    private static long draw(Window counter) {
        return counter.fetchAndOp(0, 0, JAVA_LONG, 1, Op.SUM);
    }

    private static Box tile(long i, long j, int order) {
        long[] size = {Math.min(TILE, order - i * TILE), Math.min(TILE, order - j * TILE)};
        return Box.of(new long[] {i * TILE, j * TILE}, size);
    }

    /** A tile at the matrix's edge comes back padded with zeroes. */
    private static double[] fetch(GlobalArray matrix, Box tile) {
        double[] values = new double[TILE * TILE];
        matrix.get(tile, MemorySegment.ofArray(values), TILE);
        return values;
    }

    private static double[] multiply(double[] left, double[] right) {
        double[] product = new double[TILE * TILE];
        for (int i = 0; i < TILE; i++) {
            for (int k = 0; k < TILE; k++) {
                for (int j = 0; j < TILE; j++) {
                    product[i * TILE + j] += left[i * TILE + k] * right[k * TILE + j];
                }
            }
        }
        return product;
    }

    private static void fill(GlobalArray matrix, int rank, DoubleBinaryOperator valueAt) {
        Box own = matrix.boxOf(rank);
        for (long i = 0; i < own.elements(); i++) {
            long row = own.start(0) + i / own.size(1);
            long column = own.start(1) + i % own.size(1);
            matrix.local().setAtIndex(JAVA_DOUBLE, i, valueAt.applyAsDouble((double) row, (double) column));
        }
        matrix.sync();
    }

    /** The sum over k of (row + k)(k - column) has a closed form, and these integers are exact as doubles. */
    private static void check(GlobalArray product, int rank, long order) {
        long sum = order * (order - 1) / 2;
        long sumOfSquares = sum * (2 * order - 1) / 3;
        Box own = product.boxOf(rank);
        for (long i = 0; i < own.elements(); i++) {
            long row = own.start(0) + i / own.size(1);
            long column = own.start(1) + i % own.size(1);
            long expected = sumOfSquares + (row - column) * sum - order * row * column;
            if (product.local().getAtIndex(JAVA_DOUBLE, i) != (double) expected) {
                throw new AssertionError("Row " + row + " is wrong in column " + column);
            }
        }
    }
}
