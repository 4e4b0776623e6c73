package dev.oriel.examples;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.oriel.Communicator;
import dev.oriel.Oriel;
import dev.oriel.data.Box;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.SplittableRandom;

/**
 * Two mixed phases separate in a periodic cube, by the Allen-Cahn equation. The solver outlives killed ranks, saves and
 * stops at SIGTERM, and goes on from its folder on any number of ranks. The result has the same bits whatever happened.
 *
 * <pre>bin/oriel run -n 4 --survive examples/src/main/java/dev/oriel/examples/Solver.java [FOLDER [STEPS [SIZE]]]</pre>
 */
public final class Solver {
    public static void main(String[] args) {
        Path folder = Path.of(args.length > 0 ? args[0] : "run1");
        long steps = args.length > 1 ? Long.parseLong(args[1]) : 400;
        long size = args.length > 2 ? Long.parseLong(args[2]) : 96;
        try (Communicator world = Oriel.join()) {
            world.survive(team -> solve(team, folder, steps, size));
        }
    }

    private static void solve(Communicator team, Path folder, long steps, long size) {
        var cube = GlobalArray.of(JAVA_DOUBLE, size, size, size).ghosts(1).periodic(0, 1, 2);
        try (GlobalArray u = cube.create(team);
                Checkpoint checkpoint = Checkpoint.onDisk(team, folder)) {
            Box own = u.boxOf(team.rank());
            set(u, own, (_, cell) -> new SplittableRandom(cell).nextDouble(-0.1, 0.1));
            long step = checkpoint.savedStep().isPresent() ? checkpoint.restore(team, u) : 0;
            say(team, "starts at step " + step);

            double[] old = u.local().toArray(JAVA_DOUBLE);
            int plane = (int) u.localStrides()[0];
            int row = (int) u.localStrides()[1];
            while (step < steps && !team.stopRequested()) {
                u.updateGhosts();
                MemorySegment.ofArray(old).copyFrom(u.local());
                set(u, own, (i, _) -> {
                    double around = old[i - plane] + old[i + plane] + old[i - row] + old[i + row];
                    return old[i] + 0.1 * (around + old[i - 1] + old[i + 1] - (5 + old[i] * old[i]) * old[i]);
                });
                if (++step % 100 == 0 && step < steps) {
                    checkpoint.save(step, u);
                }
            }
            checkpoint.save(step, u);
            u.save(folder.resolve("u.npy"));
            say(team, (step < steps ? "stopped" : "finished") + " at step " + step);
        }
    }

    /** Gives a cell's value from its places in this rank's memory and in the whole cube. */
    private interface Rule {
        double valueAt(int local, long global);
    }

    private static void set(GlobalArray u, Box own, Rule rule) {
        long size = u.shape()[0];
        for (long x = own.start(0); x < own.end(0); x++) {
            for (long y = own.start(1); y < own.end(1); y++) {
                int i = (int) u.localIndex(x, y, own.start(2));
                for (long z = own.start(2); z < own.end(2); z++, i++) {
                    u.local().setAtIndex(JAVA_DOUBLE, i, rule.valueAt(i, (x * size + y) * size + z));
                }
            }
        }
    }

    private static void say(Communicator team, String news) {
        if (team.rank() == 0) {
            System.out.println("solver: " + news + " on " + team.size() + " ranks");
        }
    }
}
