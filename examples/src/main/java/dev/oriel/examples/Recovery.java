package dev.oriel.examples;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.oriel.Communicator;
import dev.oriel.Oriel;
import dev.oriel.data.Box;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;

/**
 * Heat spreads along a rod. Midway, one rank is ended by {@code kill -9}. The survivors share out its cells, go back to
 * the last checkpoint, which they kept in each other's memory, and reach the same bits as an undisturbed run.
 *
 * <pre>bin/oriel run -n 4 --survive examples/src/main/java/dev/oriel/examples/Recovery.java [VICTIM]</pre>
 */
public final class Recovery {
    private static final int CELLS = 1000;
    private static final int STEPS = 400;
    private static final int STEPS_PER_CHECKPOINT = 50;
    private static final int FATAL_STEP = 230;

    private Recovery() {}

    public static void main(String[] args) {
        int victim = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        try (Communicator world = Oriel.join();
                Checkpoint checkpoint = Checkpoint.create(world, 1)) {
            world.survive(team -> solve(team, checkpoint, world.rank() == victim));
        }
    }

    private static void solve(Communicator team, Checkpoint checkpoint, boolean doomed) {
        try (GlobalArray rod = GlobalArray.of(JAVA_DOUBLE, CELLS).ghosts(1).create(team)) {
            Box own = rod.boxOf(team.rank());
            rod.local().copyFrom(cellsAround(own, initialRod()));
            long step = 0;
            if (checkpoint.savedStep().isPresent()) {
                step = checkpoint.restore(team, rod);
                say(team, team.size() + " survivors go back to step " + step);
            }

            for (; step < STEPS; step++) {
                if (step % STEPS_PER_CHECKPOINT == 0) {
                    checkpoint.save(step, rod);
                }
                if (doomed && step == FATAL_STEP) {
                    die();
                }
                rod.updateGhosts();
                relax(rod.local());
            }

            MemorySegment undisturbed = initialRod();
            for (int i = 0; i < STEPS; i++) {
                relax(undisturbed);
            }
            rod.updateGhosts();
            if (rod.local().mismatch(cellsAround(own, undisturbed)) != -1) {
                throw new AssertionError("Rank " + team.rank() + " differs from a run without a death");
            }
            team.barrier();
            say(team, "finished on " + team.size() + " ranks, correct");
        }
    }

    /** Moves all cells but the first and the last one step on. */
    private static void relax(MemorySegment cells) {
        double[] old = cells.toArray(JAVA_DOUBLE);
        for (int i = 1; i < old.length - 1; i++) {
            cells.setAtIndex(JAVA_DOUBLE, i, (old[i - 1] + 2 * old[i] + old[i + 1]) / 4);
        }
    }

    /** The whole rod, with a cold cell beyond each end. */
    private static MemorySegment initialRod() {
        double[] cells = new double[CELLS + 2];
        for (int i = 1; i <= CELLS; i++) {
            cells[i] = i % 97;
        }
        return MemorySegment.ofArray(cells);
    }

    /** A box of the whole rod, with its ghosts. */
    private static MemorySegment cellsAround(Box box, MemorySegment rod) {
        return rod.asSlice(box.start(0) * Double.BYTES, (box.size(0) + 2) * Double.BYTES);
    }

    private static void say(Communicator team, String news) {
        if (team.rank() == 0) {
            System.out.println("recovery: " + news);
        }
    }

    private static void die() {
        try {
            new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().onExit().join();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
