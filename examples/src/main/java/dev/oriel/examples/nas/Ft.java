package dev.oriel.examples.nas;

import static dev.oriel.data.GlobalArray.COMPLEX_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.oriel.Communicator;
import dev.oriel.Oriel;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * FT: the heat equation in a periodic box, solved by three-dimensional Fourier transforms. A transform needs whole
 * lines, so the array moves between two grids: one that cuts the first axis, and one that cuts the second.
 *
 * <pre>bin/oriel run -n 4 examples/src/main/java/dev/oriel/examples/nas/Ft.java [S|A]</pre>
 */
public final class Ft {
    /** The checksums are the real and imaginary parts for each step. */
    private record Problem(int depth, int width, List<Double> checksums) {}

    private static final Map<String, Problem> CLASSES = Map.of(
            "S",
            new Problem(
                    64,
                    64,
                    List.of(
                            554.6087004964,
                            484.5363331978,
                            554.6385409189,
                            486.5304269511,
                            554.6148406171,
                            488.3910722336,
                            554.5423607415,
                            490.1273169046,
                            554.4255039624,
                            491.7475857993,
                            554.2683411902,
                            493.2597244941)),
            "A",
            new Problem(
                    128,
                    256,
                    List.of(
                            504.6735008193,
                            511.4047905510,
                            505.9412319734,
                            509.8809666433,
                            506.9376896287,
                            509.8144042213,
                            507.7892868474,
                            510.1336130759,
                            508.5233095391,
                            510.4914655194,
                            509.1487099959,
                            510.7917842803)));
    private static final int STEPS = 6;
    private static final double DIFFUSIVITY = 1e-6;
    private static final int FORWARD = 1;
    private static final int BACK = -1;

    private Ft() {}

    public static void main(String[] args) {
        Verdict<Problem> verdict = new Verdict<>("FT", CLASSES, args);
        Problem problem = verdict.problem();
        GlobalArray.Builder field = GlobalArray.of(COMPLEX_DOUBLE, problem.depth, problem.width, problem.width);
        try (Communicator world = Oriel.join();
                GlobalArray planes = field.grid(0, 1, 1).create(world);
                GlobalArray columns = field.grid(1, 0, 1).create(world)) {
            Box own = planes.boxOf(world.rank());
            NasRandom random = new NasRandom(2 * own.start(0) * own.size(1) * own.size(2));
            for (long i = 0; i < 2 * own.elements(); i++) {
                planes.local().setAtIndex(JAVA_DOUBLE, i, random.next());
            }
            transform(planes, 2, FORWARD);
            transform(planes, 1, FORWARD);
            columns.copyFrom(planes);
            transform(columns, 0, FORWARD);
            double[] spectrum = columns.local().toArray(JAVA_DOUBLE);

            double[] checksum = {};
            for (int step = 0; step < STEPS; step++) {
                damp(spectrum, columns.boxOf(world.rank()), columns.shape());
                columns.local().copyFrom(MemorySegment.ofArray(spectrum));
                transform(columns, 0, BACK);
                planes.copyFrom(columns);
                transform(planes, 1, BACK);
                transform(planes, 2, BACK);
                checksum = checksumOf(planes);
                verdict.require(checksum[0], problem.checksums.get(2 * step), 1e-12);
                verdict.require(checksum[1], problem.checksums.get(2 * step + 1), 1e-12);
            }
            verdict.announce(world, "last checksum " + Arrays.toString(checksum));
        }
    }

    /** One step in time scales each wave by a factor for each axis. */
    private static void damp(double[] spectrum, Box box, long[] shape) {
        double[][] factors = new double[3][];
        Arrays.setAll(
                factors,
                axis -> LongStream.range(box.start(axis), box.end(axis))
                        .map(index -> Math.min(index, shape[axis] - index))
                        .mapToDouble(waves -> Math.exp(-4 * DIFFUSIVITY * Math.PI * Math.PI * waves * waves))
                        .toArray());
        int at = 0;
        for (double first : factors[0]) {
            for (double second : factors[1]) {
                for (double third : factors[2]) {
                    spectrum[at++] *= first * second * third;
                    spectrum[at++] *= first * second * third;
                }
            }
        }
    }

    private static double[] checksumOf(GlobalArray array) {
        long[] shape = array.shape();
        long[] places = LongStream.rangeClosed(1, 1024)
                .map(j -> (5 * j % shape[0] * shape[1] + 3 * j % shape[1]) * shape[2] + j % shape[2])
                .toArray();
        double[] values = new double[2 * places.length];
        array.sync();
        array.gather(places, MemorySegment.ofArray(values));
        double[] sum = new double[2];
        for (int i = 0; i < values.length; i++) {
            sum[i % 2] += values[i] / (double) (shape[0] * shape[1] * shape[2]);
        }
        return sum;
    }

    /** Transforms every line along an axis that the array's grid does not cut. */
    private static void transform(GlobalArray array, int axis, int direction) {
        MemorySegment cells = array.local();
        int length = (int) array.shape()[axis];
        long stride = array.localStrides()[axis];
        double[] roots = new double[length];
        Arrays.setAll(roots, i -> {
            double angle = direction * Math.PI * (i & ~1) / length;
            return i % 2 == 0 ? Math.cos(angle) : Math.sin(angle);
        });
        double[] line = new double[2 * length];
        for (long i = 0; i < cells.byteSize() / COMPLEX_DOUBLE.byteSize() / length; i++) {
            long first = i / stride * stride * length + i % stride;
            for (int j = 0; j < length; j++) {
                int reversed = Integer.reverse(j) >>> (Integer.numberOfLeadingZeros(length) + 1);
                line[2 * reversed] = cells.getAtIndex(JAVA_DOUBLE, 2 * (first + j * stride));
                line[2 * reversed + 1] = cells.getAtIndex(JAVA_DOUBLE, 2 * (first + j * stride) + 1);
            }
            butterflies(line, roots);
            for (int j = 0; j < line.length; j++) {
                cells.setAtIndex(JAVA_DOUBLE, 2 * (first + j / 2 * stride) + j % 2, line[j]);
            }
        }
    }

    /** Cooley and Tukey's transform, of a line in bit-reversed order. Both arrays alternate real and imaginary parts. */
    private static void butterflies(double[] line, double[] roots) {
        for (int half = 2; half < line.length; half *= 2) {
            int rootStep = roots.length / half;
            for (int block = 0; block < line.length; block += 2 * half) {
                for (int i = 0; i < half; i += 2) {
                    int a = block + i;
                    int b = a + half;
                    double re = line[b] * roots[i * rootStep] - line[b + 1] * roots[i * rootStep + 1];
                    double im = line[b] * roots[i * rootStep + 1] + line[b + 1] * roots[i * rootStep];
                    line[b] = line[a] - re;
                    line[b + 1] = line[a + 1] - im;
                    line[a] += re;
                    line[a + 1] += im;
                }
            }
        }
    }
}
