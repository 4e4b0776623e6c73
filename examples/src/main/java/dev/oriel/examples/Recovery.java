package dev.oriel.examples;

import static dev.oriel.Communicator.NO_RANK;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Oriel;
import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import dev.oriel.data.Checkpoint;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/**
 * Heat spreads along a rod. Midway, one rank is ended by {@code kill -9}. The survivors share out its cells, go back to
 * the last checkpoint, and reach the same bits as a run in which nothing happened.
 *
 * <pre>bin/oriel run -n 4 --survive examples/src/main/java/dev/oriel/examples/Recovery.java [VICTIM]</pre>
 */
public final class Recovery {
    private static final int CELLS = 1000;
    private static final int STEPS = 400;
    private static final int STEPS_PER_CHECKPOINT = 50;
    private static final int FATAL_STEP = 230;

    private final Checkpoint checkpoint;
    private final boolean doomed;

    /** How many ranks shared the rod at the last checkpoint; 0 before the first. */
    private int savedRanks;

    private Recovery(Checkpoint checkpoint, boolean doomed) {
        this.checkpoint = checkpoint;
        this.doomed = doomed;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        int victim = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        try (Communicator world = Oriel.join();
                Checkpoint checkpoint = Checkpoint.create(world, 1)) {
            new Recovery(checkpoint, world.rank() == victim).solveDespiteDeaths(world);
        }
    }

    private void solveDespiteDeaths(Communicator ranks) throws IOException, InterruptedException {
        boolean solved = false;
        try (Window rod = ranks.allocate(bytesOf(cellsOf(ranks.rank(), ranks.size()) + 2))) {
            solve(ranks, rod);
            solved = true;
        } catch (RankFailedException | RankLeftException | RevokedException e) {
            ranks.revoke(); // Ranks that are waiting for this one now get an exception too.
        }
        // A death in the last step may reach only some ranks, so all vote on whether to go round again.
        if (!ranks.agree(solved)) {
            try (Communicator survivors = ranks.shrink()) {
                solveDespiteDeaths(survivors);
            }
        } else if (ranks.rank() == 0) {
            System.out.println("recovery: finished on " + ranks.size() + " ranks, correct");
        }
    }

    /** Each rank's part of the window is a halo cell, its own cells, and another halo cell. */
    private void solve(Communicator ranks, Window rod) throws IOException, InterruptedException {
        int first = firstCellOf(ranks.rank(), ranks.size());
        int cells = cellsOf(ranks.rank(), ranks.size());
        int left = ranks.rank() > 0 ? ranks.rank() - 1 : NO_RANK;
        int right = ranks.rank() < ranks.size() - 1 ? ranks.rank() + 1 : NO_RANK;
        MemorySegment own = rod.local().asSlice(bytesOf(1), bytesOf(cells));
        own.copyFrom(initialRod().asSlice(bytesOf(first + 1), own.byteSize()));

        for (long step = savedRanks == 0 ? 0 : restore(ranks, rod); step < STEPS; step++) {
            if (step % STEPS_PER_CHECKPOINT == 0) {
                checkpoint.save(step, rod);
                savedRanks = ranks.size();
            }
            if (doomed && step == FATAL_STEP) {
                new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().waitFor();
            }
            try (var _ = rod.exchange(left, right)) {
                rod.put(left, bytesOf(cellsOf(left, ranks.size()) + 1), own.asSlice(0, bytesOf(1)));
                rod.put(right, 0, own.asSlice(bytesOf(cells - 1)));
            }
            relax(rod.local());
        }

        MemorySegment undisturbed = initialRod();
        for (int step = 0; step < STEPS; step++) {
            relax(undisturbed);
        }
        if (own.mismatch(undisturbed.asSlice(bytesOf(first + 1), own.byteSize())) != -1) {
            throw new AssertionError("Rank " + ranks.rank() + " differs from a run without a death");
        }
    }

    /** Whoever is handed an old part puts its cells where they belong now. */
    private long restore(Communicator survivors, Window rod) {
        rod.fence();
        long step = checkpoint.restore(survivors, (oldRank, part) -> {
            int oldFirst = firstCellOf(oldRank, savedRanks);
            for (int rank = 0; rank < survivors.size(); rank++) {
                int first = firstCellOf(rank, survivors.size());
                int from = Math.max(first, oldFirst);
                int to = Math.min(firstCellOf(rank + 1, survivors.size()), firstCellOf(oldRank + 1, savedRanks));
                if (from < to) {
                    rod.put(
                            rank,
                            bytesOf(from - first + 1),
                            part.asSlice(bytesOf(from - oldFirst + 1), bytesOf(to - from)));
                }
            }
        });
        rod.fence(Assertion.NO_SUCCEED);
        if (survivors.rank() == 0) {
            System.out.println("recovery: " + survivors.size() + " survivors go back to step " + step);
        }
        return step;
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

    private static int firstCellOf(int rank, int ranks) {
        return CELLS * rank / ranks;
    }

    private static int cellsOf(int rank, int ranks) {
        return firstCellOf(rank + 1, ranks) - firstCellOf(rank, ranks);
    }

    private static long bytesOf(int cells) {
        return (long) cells * Double.BYTES;
    }
}
