package dev.oriel.examples.nas;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * CG: the inverse power method finds an eigenvalue of a random sparse matrix, and solves each system by conjugate
 * gradients. Each rank owns some rows, and reads the whole vector from its owners.
 *
 * <pre>bin/oriel run -n 4 examples/src/main/java/dev/oriel/examples/nas/Cg.java [S|W|A]</pre>
 */
public final class Cg {
    private record Problem(int size, int nonzeros, double shift, double zeta) {}

    private static final Map<String, Problem> CLASSES = Map.of(
            "S", new Problem(1400, 7, 10, 8.5971775078648),
            "W", new Problem(7000, 8, 12, 10.362595087124),
            "A", new Problem(14_000, 11, 20, 17.130235054029));
    private static final int POWER_STEPS = 15;
    private static final int GRADIENT_STEPS = 25;
    private static final double SMALLEST_WEIGHT = 0.1;

    private final Communicator world;
    private final GlobalArray shared;
    private final double[] whole;
    private final int[][] columns;
    private final double[][] entries;

    private Cg(Communicator world, GlobalArray shared, Problem problem) {
        this.world = world;
        this.shared = shared;
        whole = new double[problem.size];
        List<Map<Integer, Double>> rows = rowsOf(problem, shared.boxOf(world.rank()));
        columns = rows.stream()
                .map(row -> row.keySet().stream().mapToInt(i -> i).toArray())
                .toArray(int[][]::new);
        entries = rows.stream()
                .map(row -> row.values().stream().mapToDouble(a -> a).toArray())
                .toArray(double[][]::new);
    }

    public static void main(String[] args) {
        Verdict<Problem> verdict = new Verdict<>("CG", CLASSES, args);
        Problem problem = verdict.problem();
        try (Communicator world = Oriel.join();
                GlobalArray shared = GlobalArray.of(JAVA_DOUBLE, problem.size).create(world)) {
            double zeta = problem.shift + new Cg(world, shared, problem).eigenvalue();
            verdict.require(zeta, problem.zeta, 1e-10);
            verdict.announce(world, "zeta " + zeta);
        }
    }

    private double eigenvalue() {
        double[] x = new double[columns.length];
        Arrays.fill(x, 1);
        double estimate = 0;
        for (int step = 0; step < POWER_STEPS; step++) {
            double[] z = solve(x);
            estimate = 1 / dot(x, z);
            double length = Math.sqrt(dot(z, z));
            Arrays.setAll(x, i -> z[i] / length);
        }
        return estimate;
    }

    private double[] solve(double[] x) {
        double[] z = new double[x.length];
        double[] r = x.clone();
        double[] p = x.clone();
        double rho = dot(r, r);
        for (int step = 0; step < GRADIENT_STEPS; step++) {
            double[] q = multiply(p);
            double alpha = rho / dot(p, q);
            Arrays.setAll(z, i -> z[i] + alpha * p[i]);
            Arrays.setAll(r, i -> r[i] - alpha * q[i]);
            double next = dot(r, r);
            double beta = next / rho;
            Arrays.setAll(p, i -> r[i] + beta * p[i]);
            rho = next;
        }
        return z;
    }

    /** A dot product follows each call, so no rank stores the next vector while another still reads this one. */
    private double[] multiply(double[] own) {
        shared.local().copyFrom(MemorySegment.ofArray(own));
        shared.sync();
        shared.get(Box.of(new long[1], shared.shape()), MemorySegment.ofArray(whole));
        double[] product = new double[own.length];
        for (int row = 0; row < own.length; row++) {
            double sum = 0;
            for (int i = 0; i < columns[row].length; i++) {
                sum += entries[row][i] * whole[columns[row][i]];
            }
            product[row] = sum;
        }
        return product;
    }

    private double dot(double[] a, double[] b) {
        double sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[i] * b[i];
        }
        return world.allReduce(sum, Op.SUM);
    }

    /** The matrix is a sum of outer products of sparse vectors, with falling weights, and a shifted diagonal. */
    private static List<Map<Integer, Double>> rowsOf(Problem problem, Box own) {
        List<Map<Integer, Double>> rows = new ArrayList<>();
        Stream.generate(TreeMap<Integer, Double>::new).limit(own.size(0)).forEach(rows::add);
        NasRandom random = new NasRandom(1);
        int range = Integer.highestOneBit(problem.size - 1) * 2;
        for (int i = 0; i < problem.size; i++) {
            Map<Integer, Double> vector = new LinkedHashMap<>();
            while (vector.size() < problem.nonzeros) {
                double value = random.next();
                int place = (int) (range * random.next());
                if (place < problem.size) {
                    vector.putIfAbsent(place, value);
                }
            }
            vector.put(i, 0.5);
            double weight = Math.pow(SMALLEST_WEIGHT, (double) i / problem.size);
            vector.forEach((row, left) -> {
                if (own.contains(row)) {
                    Map<Integer, Double> sums = rows.get(row - (int) own.start(0));
                    vector.forEach((column, right) -> sums.merge(column, weight * left * right, Double::sum));
                }
            });
        }
        for (int row = 0; row < rows.size(); row++) {
            rows.get(row).merge((int) own.start(0) + row, SMALLEST_WEIGHT - problem.shift, Double::sum);
        }
        return rows;
    }
}
