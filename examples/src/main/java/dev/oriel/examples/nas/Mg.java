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
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * MG: four V-cycles of multigrid for Poisson's equation on a periodic cube. Every operator is a stencil of 27 points.
 * The grids of different levels need not line up, and on the coarsest some ranks own nothing.
 *
 * <pre>bin/oriel run -n 4 examples/src/main/java/dev/oriel/examples/nas/Mg.java [S|W|A]</pre>
 */
public final class Mg {
    private record Problem(int size, double norm) {}

    /** The weights of a point, and of its neighbours across a face, an edge and a corner. */
    private record Stencil(double centre, double face, double edge, double corner) {}

    /** The correction, the residual and room to work, at one resolution. */
    private record Level(GlobalArray u, GlobalArray r, GlobalArray work) {}

    private interface Visitor {
        void visit(long place, long count);
    }

    private static final Map<String, Problem> CLASSES = Map.of(
            "S", new Problem(32, 0.5307707005734e-04),
            "W", new Problem(128, 0.6467329375339e-05),
            "A", new Problem(256, 0.2433365309069e-05));
    private static final int CYCLES = 4;
    private static final int CHARGES = 10;
    private static final Stencil MINUS_LAPLACIAN = new Stencil(8. / 3, 0, -1. / 6, -1. / 12);
    private static final Stencil SMOOTHER = new Stencil(-3. / 8, 1. / 32, -1. / 64, 0);
    private static final Stencil RESTRICTION = new Stencil(1. / 2, 1. / 4, 1. / 8, 1. / 16);
    private static final Stencil PROLONGATION = new Stencil(1, 1. / 2, 1. / 4, 1. / 8);

    private final Communicator world;

    /** The finest level comes first. Closing the world frees the arrays. */
    private final List<Level> levels = new ArrayList<>();

    private final GlobalArray charges;

    private Mg(Communicator world, int size) {
        this.world = world;
        for (int n = size; n >= 2; n /= 2) {
            levels.add(new Level(cube(n), cube(n), cube(n)));
        }
        charges = cube(size);
    }

    public static void main(String[] args) {
        Verdict<Problem> verdict = new Verdict<>("MG", CLASSES, args);
        try (Communicator world = Oriel.join()) {
            double norm = new Mg(world, verdict.problem().size).solve();
            verdict.require(norm, verdict.problem().norm, 1e-8);
            verdict.announce(world, "norm " + norm);
        }
    }

    private double solve() {
        placeCharges();
        Level top = levels.getFirst();
        top.r.local().copyFrom(charges.local());
        for (int cycle = 0; cycle < CYCLES; cycle++) {
            correct(0);
            top.r.local().copyFrom(charges.local());
            add(MINUS_LAPLACIAN, top.u, top.r);
        }
        double[] squares = {0};
        forEach(top.r, 1, (place, _) -> squares[0] += Math.pow(top.r.local().getAtIndex(JAVA_DOUBLE, place), 2));
        return Math.sqrt(world.allReduce(squares[0], Op.SUM) / Math.pow((double) charges.shape()[0], 3));
    }

    /** Corrects a level's u, from its residual and from the coarser levels. */
    private void correct(int depth) {
        Level fine = levels.get(depth);
        if (depth + 1 < levels.size()) {
            Level coarse = levels.get(depth + 1);
            // A coarse point lies on each fine point whose indices are all odd.
            Box under = coarsePointsIn(own(fine.r));
            double[] values = new double[(int) under.elements()];
            MemorySegment work = fine.work.local();

            work.fill((byte) 0);
            add(RESTRICTION, fine.r, fine.work);
            forEach(fine.work, 2, (place, i) -> values[(int) i] = work.getAtIndex(JAVA_DOUBLE, place));
            coarse.r.put(under, MemorySegment.ofArray(values));
            coarse.r.sync();

            coarse.u.local().fill((byte) 0);
            correct(depth + 1);
            coarse.u.sync();

            coarse.u.get(under, MemorySegment.ofArray(values));
            work.fill((byte) 0);
            forEach(fine.work, 2, (place, i) -> work.setAtIndex(JAVA_DOUBLE, place, values[(int) i]));
            add(PROLONGATION, fine.work, fine.u);
            if (depth == 0) {
                fine.r.local().copyFrom(charges.local());
            }
            add(MINUS_LAPLACIAN, fine.u, fine.r);
        }
        add(SMOOTHER, fine.r, fine.u);
    }

    /** Adds a stencil of one array to another of the same shape. */
    private void add(Stencil stencil, GlobalArray source, GlobalArray target) {
        source.updateGhosts();
        Box box = own(source);
        MemorySegment in = source.local();
        MemorySegment out = target.local();
        long plane = source.localStrides()[0];
        long row = source.localStrides()[1];
        // For each point of a row and its ghosts: the sums of the four points beside it, and of the four diagonal ones.
        double[] beside = new double[(int) row];
        double[] diagonal = new double[(int) row];
        for (long i = box.start(0); i < box.end(0); i++) {
            for (long j = box.start(1); j < box.end(1); j++) {
                long first = source.localIndex(i, j, box.start(2) - 1);
                for (int k = 0; k < beside.length; k++) {
                    beside[k] = pair(in, first + k, row) + pair(in, first + k, plane);
                    diagonal[k] = pair(in, first + k, plane + row) + pair(in, first + k, plane - row);
                }
                for (int k = 1; k < beside.length - 1; k++) {
                    double sum = stencil.centre * in.getAtIndex(JAVA_DOUBLE, first + k)
                            + stencil.face * (pair(in, first + k, 1) + beside[k])
                            + stencil.edge * (diagonal[k] + beside[k - 1] + beside[k + 1])
                            + stencil.corner * (diagonal[k - 1] + diagonal[k + 1]);
                    out.setAtIndex(JAVA_DOUBLE, first + k, out.getAtIndex(JAVA_DOUBLE, first + k) + sum);
                }
            }
        }
    }

    private static double pair(MemorySegment cells, long centre, long distance) {
        return cells.getAtIndex(JAVA_DOUBLE, centre - distance) + cells.getAtIndex(JAVA_DOUBLE, centre + distance);
    }

    /** Draws a number for each point. The ten greatest become 1, the ten least -1, and the rest 0. */
    private void placeCharges() {
        Box box = own(charges);
        long size = charges.shape()[0];
        MemorySegment cells = charges.local();
        double[] extremes = new double[2 * CHARGES];
        TreeSet<Double> least = new TreeSet<>();
        TreeSet<Double> greatest = new TreeSet<>();
        for (long i = box.start(0); i < box.end(0); i++) {
            for (long j = box.start(1); j < box.end(1); j++) {
                NasRandom random = new NasRandom((i * size + j) * size + box.start(2));
                for (long k = box.start(2); k < box.end(2); k++) {
                    double value = random.next();
                    cells.setAtIndex(JAVA_DOUBLE, charges.localIndex(i, j, k), value);
                    keepLeast(least, value);
                    keepLeast(greatest, -value);
                }
            }
        }
        Arrays.setAll(extremes, i -> i < CHARGES ? least.removeFirst() : -greatest.removeFirst());
        double[] all = new double[extremes.length * world.size()];
        world.allGather(MemorySegment.ofArray(extremes), MemorySegment.ofArray(all));
        Arrays.sort(all);
        forEach(charges, 1, (place, _) -> {
            double value = cells.getAtIndex(JAVA_DOUBLE, place);
            cells.setAtIndex(
                    JAVA_DOUBLE, place, value <= all[CHARGES - 1] ? -1 : value >= all[all.length - CHARGES] ? 1 : 0);
        });
    }

    private static void keepLeast(TreeSet<Double> least, double value) {
        if (least.size() < CHARGES || value < least.last()) {
            least.add(value);
            if (least.size() > CHARGES) {
                least.removeLast();
            }
        }
    }

    /** Visits this rank's points in order: all of them with a step of 1, and those with odd indices with a step of 2. */
    private void forEach(GlobalArray array, int step, Visitor visitor) {
        Box box = own(array);
        long odd = step - 1;
        long count = 0;
        for (long i = box.start(0) | odd; i < box.end(0); i += step) {
            for (long j = box.start(1) | odd; j < box.end(1); j += step) {
                long rowStart = array.localIndex(i, j, box.start(2)) - box.start(2);
                for (long k = box.start(2) | odd; k < box.end(2); k += step) {
                    visitor.visit(rowStart + k, count++);
                }
            }
        }
    }

    private static Box coarsePointsIn(Box fine) {
        long[] start = new long[3];
        long[] size = new long[3];
        Arrays.setAll(start, axis -> fine.start(axis) / 2);
        Arrays.setAll(size, axis -> fine.end(axis) / 2 - start[axis]);
        return Box.of(start, size);
    }

    private GlobalArray cube(int n) {
        return GlobalArray.of(JAVA_DOUBLE, n, n, n).ghosts(1).periodic(0, 1, 2).create(world);
    }

    private Box own(GlobalArray array) {
        return array.boxOf(world.rank());
    }
}
