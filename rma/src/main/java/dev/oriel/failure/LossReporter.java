package dev.oriel.failure;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.ffm.libc.ThisProcess;
import dev.oriel.ffm.linux.Processes;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.pmi.Bootstrap;
import dev.oriel.ffm.pmi.Loss;
import dev.oriel.ffm.pmi.Watchdog;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Has each lost rank named on standard error, and ended if it was declared dead. {@code oriel run} does both. Under
 * another launcher, the next living rank names it and its {@link Watchdog} ends it.
 *
 * <p>Call it under the engine's lock. It waits for no one, and a report needs no descriptor.
 */
public final class LossReporter implements LossListener {
    private final Bootstrap bootstrap;
    private final List<SharedMemory.Handle> processes;
    private final IntPredicate sharesMemory;
    private final Watchdog watchdog;
    private final boolean ownsProcess;
    private final @Nullable Loss[] losses;
    private int predecessor;

    /** @param processes for each rank, some memory that it keeps open until it stops */
    public LossReporter(
            Bootstrap bootstrap,
            List<SharedMemory.Handle> processes,
            IntPredicate sharesMemory,
            Watchdog watchdog,
            boolean ownsProcess) {
        this.bootstrap = bootstrap;
        this.processes = processes;
        this.sharesMemory = sharesMemory;
        this.watchdog = watchdog;
        this.ownsProcess = ownsProcess;
        losses = new Loss[processes.size()];
        predecessor = before(bootstrap.rank());
    }

    @Override
    public void onLoss(int rank, String cause, boolean mustEnd) {
        if (!ownsProcess) {
            return;
        }
        try {
            report(
                    mustEnd && !processes.get(rank).isReachable()
                            ? new Loss(rank, cause, Loss.Kind.DECLARED_AND_GONE)
                            : new Loss(rank, cause, mustEnd));
        } catch (OutOfMemoryError | StackOverflowError e) {
            // The calls that need the rank still name it, and a missing line is no reason to lose this rank too.
        }
        if (mustEnd && rank == bootstrap.rank()) {
            watchdog.expire();
        } else if (rank == bootstrap.rank()) {
            // The rank stopped by itself, so its program may go on or show its exception.
            watchdog.close();
        } else if (mustEnd && sharesMemory.test(rank)) {
            // It is killed at once, since it could still write to this rank's memory.
            Processes.end(processes.get(rank));
        }
    }

    @Override
    public boolean hasEnded(int rank) {
        return !processes.get(rank).isReachable();
    }

    private void report(Loss loss) {
        int self = bootstrap.rank();
        losses[loss.rank()] = loss;
        if (bootstrap.reportLoss(loss)) {
            return;
        }
        if (loss.rank() == self && predecessor == self) {
            print(loss);
        }
        // Neighbours often die together with their host, so this rank also names those that its predecessor would have.
        for (Loss next; losses[self] == null && (next = losses[predecessor]) != null; ) {
            print(next);
            predecessor = before(predecessor);
        }
    }

    private int before(int rank) {
        return Math.floorMod(rank - 1, losses.length);
    }

    public static void print(Loss loss) {
        ThisProcess.offer(ThisProcess.STANDARD_ERROR, ("oriel: " + loss.sentence() + "\n").getBytes(UTF_8));
    }
}
