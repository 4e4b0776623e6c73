package dev.oriel.conformance.failure.sweep;

import static java.util.stream.Collectors.joining;

import dev.oriel.Communicator;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** Runs trials one after another in one job, and collects what goes wrong. The ranks share this object. */
final class Sweep {
    private static final Duration PATIENCE = Scale.up(Duration.ofSeconds(Long.getLong("conformance.patience", 20)));
    private static final long POOL_BLOCKS = 24;
    private static final long FIRST_GUESS_NANOS = 300_000;

    private final List<Trial> trials;
    private final Path folder;
    private final Thread caller = Thread.currentThread();
    private final Map<String, Long> durations = new ConcurrentHashMap<>();
    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();
    private final Queue<AssertionError> failures = new ConcurrentLinkedQueue<>();

    Sweep(List<Trial> trials, Path folder) {
        this.trials = trials;
        this.folder = folder;
    }

    /** Runs every trial, and then throws for all that failed. */
    void runOn(Job job) {
        try {
            job.run(this::runRank);
        } catch (RuntimeException | AssertionError e) {
            failures.add(new AssertionError("the job ended early: " + e, e));
        }
        if (!failures.isEmpty()) {
            throw new AssertionError(
                    failures.stream()
                            .map(failure ->
                                    failure.getMessage().lines().findFirst().orElseThrow())
                            .collect(joining("\n", "On " + job + ", with seed " + Job.SEED + ":\n", "")),
                    failures.element());
        }
    }

    Path folder() {
        return folder;
    }

    void noteDuration(Trial trial, long nanos) {
        durations.merge(trial.call.name() + trial.count, nanos, (old, latest) -> (old + latest) / 2);
    }

    long usualNanos(Trial trial) {
        return durations.getOrDefault(trial.call.name() + trial.count, FIRST_GUESS_NANOS);
    }

    void report(Trial trial, String what, Throwable cause) {
        AssertionError failure = new AssertionError(trial + ": " + what + (cause == null ? "" : ": " + cause), cause);
        // At once, since a run with many hangs may be stopped before its end.
        failure.printStackTrace();
        failures.add(failure);
    }

    @SuppressWarnings("MustBeClosedChecker") // The belongings close the arenas that they open.
    private void runRank(Communicator world) {
        threads.add(Thread.currentThread());
        long poolBytes = (POOL_BLOCKS + 4L * world.size()) * Trial.HUGE * Long.BYTES / 2;
        try (Arena registered = world.newArena();
                Arena plain = Arena.ofShared()) {
            MemorySegment registeredPool = registered.allocate(poolBytes, Long.BYTES);
            MemorySegment plainPool = plain.allocate(poolBytes, Long.BYTES);
            for (Trial trial : trials) {
                Belongings belongings = trial.usesNewArena
                        ? new Belongings(registeredPool, world::newArena)
                        : new Belongings(plainPool, Arena::ofShared);
                play(trial, world, belongings);
            }
        }
    }

    private void play(Trial trial, Communicator world, Belongings belongings) {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        if (world.rank() == 0) {
            unlessEnded(ended, PATIENCE, () -> breakHang(trial));
            // Job takes an interrupt for its deadline.
            unlessEnded(ended, PATIENCE.multipliedBy(2), caller::interrupt);
        }
        try {
            new Player(this, trial, world, belongings).play();
            world.barrier();
        } catch (RuntimeException e) {
            report(trial, "rank " + world.rank() + " cannot go on", e);
            throw e;
        } finally {
            ended.complete(true);
        }
    }

    private static void unlessEnded(CompletableFuture<Boolean> ended, Duration time, Runnable action) {
        var _ = ended.copy()
                .completeOnTimeout(false, time.toMillis(), TimeUnit.MILLISECONDS)
                .thenAccept(inTime -> {
                    if (!inTime) {
                        action.run();
                    }
                });
    }

    private void breakHang(Trial trial) {
        StringBuilder stacks = new StringBuilder("a rank hangs");
        for (Thread thread : threads) {
            stacks.append("\n\n").append(thread.getName());
            Arrays.stream(thread.getStackTrace()).forEach(frame -> stacks.append("\n    " + frame));
        }
        report(trial, stacks.toString(), null);
        trial.communicators.forEach(communicator -> Threads.start(communicator::revoke));
        trial.release.countDown();
    }
}
