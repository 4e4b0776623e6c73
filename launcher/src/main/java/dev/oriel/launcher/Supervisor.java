package dev.oriel.launcher;

import dev.oriel.ffm.pmi.Loss;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Watches the ranks' processes, kills those that were declared dead, and prints how each failed rank ended. */
final class Supervisor {
    static final Duration FINAL_OUTPUT_WAIT = Duration.ofMillis(500);

    private static final int INTERRUPTED = Outcome.SIGNALLED + 2;
    private static final int KILLED = Outcome.SIGNALLED + 9;
    private static final int TERMINATED = Outcome.SIGNALLED + 15;
    private static final Duration REPORT_DELAY = Duration.ofMillis(100);

    /** How long a lost rank has to end by itself, and so to show its own exception and status. */
    private static final Duration TIME_TO_EXIT = Duration.ofSeconds(2);

    private final List<Process> processes;
    private final Outcome outcome;
    private final PmiStore store;
    private final Duration grace;
    private final RankFailures failures = new RankFailures();
    private final Set<Integer> failedBeforeTheEnd = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean hasPrintedFailures = new AtomicBoolean();
    private @Nullable Set<Long> killed;

    /** @param processes by rank, as far as they have been started */
    Supervisor(List<Process> processes, Outcome outcome, PmiStore store, Duration grace) {
        this.processes = processes;
        this.outcome = outcome;
        this.store = store;
        this.grace = grace;
    }

    /**
     * Handles a rank's exit when it comes. The given thread copies the rank's standard error, and ends once all is
     * copied.
     */
    void watch(int rank, Thread errors) {
        inBackground("exit-" + rank, () -> {
            int status = processes.get(rank).waitFor();
            // All of a rank's own reports have arrived once its socket has been read to the end.
            if (status != 0) {
                store.awaitHangUp(rank, FINAL_OUTPUT_WAIT);
            }
            if (status == KILLED || (status != 0 && store.hasFinished(rank))) {
                failures.awaitReport(rank, status == KILLED ? FINAL_OUTPUT_WAIT : REPORT_DELAY);
            }
            if (status != 0 && !outcome.isOver()) {
                failedBeforeTheEnd.add(rank);
            }
            outcome.onExit(status, store.hasFinished(rank) && !isLost(rank) && !failures.wasLeftBehind(rank));
            // If the job is over, the others are about to be ended. Telling them of this exit would only add their
            // errors to the output.
            if (!outcome.isOver()) {
                store.onEnd(rank);
                if (status != 0) {
                    errors.join(FINAL_OUTPUT_WAIT);
                    failures.describeExit(rank, status).ifPresent(Supervisor::sayAndGoOn);
                }
            }
        });
    }

    void onLoss(int reporter, Loss loss) {
        // While the ranks are being ended they report each other as lost, which is ignored.
        if (outcome.isOver() || !failures.onReport(reporter, loss)) {
            return;
        }
        int rank = loss.rank();
        Process process = processes.get(rank);
        inBackground("loss-" + rank, () -> {
            boolean hasEnded = process.waitFor(TIME_TO_EXIT);
            if (!isLost(rank) || outcome.isOver()) {
                return;
            }
            if (!hasEnded && failures.mustEnd(rank)) {
                failures.describeLoss(rank).ifPresent(sentence -> Console.say(sentence + "; killing it"));
                process.toHandle().destroyForcibly();
            } else if (!hasEnded) {
                failures.describeLoss(rank).ifPresent(Supervisor::sayAndGoOn);
            } else if (process.exitValue() == 0) {
                failures.describeExit(rank, 0).ifPresent(Supervisor::sayAndGoOn);
            }
        });
    }

    /**
     * Ends all ranks, and returns the processes that had to be killed. Both the job's end and a signal call this, but
     * the ranks get only one SIGTERM.
     */
    synchronized Set<Long> endAll() throws InterruptedException {
        if (killed == null) {
            killed = Descendants.endAll(grace);
        }
        return killed;
    }

    /**
     * Prints each failed rank that has not been printed yet, unless it failed only because the job was ended.
     *
     * @param wasAskedToStop whether a signal ended the job, so that no rank's failure explains another's
     */
    void printFailures(boolean wasAskedToStop) throws InterruptedException {
        Set<Long> overdue = endAll();
        if (hasPrintedFailures.getAndSet(true)) {
            return;
        }
        List<String> late = new ArrayList<>();
        for (int rank = 0; rank < processes.size(); rank++) {
            Process process = processes.get(rank);
            if (overdue.contains(process.pid()) || !process.waitFor(FINAL_OUTPUT_WAIT)) {
                failures.describeLoss(rank).ifPresent(Console::say);
                late.add(Integer.toString(rank));
            } else if (endedBadly(rank, process.exitValue(), wasAskedToStop)) {
                failures.describeExit(rank, process.exitValue()).ifPresent(Console::say);
            }
        }
        if (!late.isEmpty()) {
            String seconds =
                    BigDecimal.valueOf(grace.toMillis(), 3).stripTrailingZeros().toPlainString();
            Console.say("killed %s %s, still running %s s after SIGTERM; --grace allows more time"
                    .formatted(late.size() == 1 ? "rank" : "ranks", String.join(", ", late), seconds));
        }
    }

    private boolean endedBadly(int rank, int status, boolean wasAskedToStop) {
        if (status == TERMINATED || status == INTERRUPTED) {
            boolean hasCause = failures.mustEnd(rank) || failures.hasLeftByItself(rank);
            return hasCause || (failedBeforeTheEnd.contains(rank) && !wasAskedToStop);
        }
        return isLost(rank)
                || failures.wasLeftBehind(rank)
                || failedBeforeTheEnd.contains(rank)
                || (status != 0 && (wasAskedToStop || Outcome.isSignal(status)));
    }

    /** A rank that closed its world normally is not lost, even if another rank reported it so. */
    private boolean isLost(int rank) {
        return failures.hasLeftByItself(rank) || (failures.isLost(rank) && !store.hasFinished(rank));
    }

    private static void sayAndGoOn(String sentence) {
        Console.say(sentence + "; the others go on");
    }

    interface Work {
        void run() throws InterruptedException;
    }

    static Thread inBackground(String name, Work work) {
        return Thread.ofPlatform().name(name).daemon().start(() -> {
            try {
                work.run();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }
}
