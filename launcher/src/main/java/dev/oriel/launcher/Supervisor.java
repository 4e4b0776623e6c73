package dev.oriel.launcher;

import dev.oriel.bootstrap.Loss;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Watches the ranks' processes, ends those that must end, and says what became of each that ended badly. */
final class Supervisor {
    static final Duration LAST_WORDS = Duration.ofMillis(500);

    private static final int INTERRUPTED = Outcome.SIGNALLED + 2;
    private static final int KILLED = Outcome.SIGNALLED + 9;
    private static final int TERMINATED = Outcome.SIGNALLED + 15;
    private static final Duration REPORT_DELAY = Duration.ofMillis(100);

    /** How long a lost rank has to end by itself, and so to show its own exception and status. */
    private static final Duration OWN_END = Duration.ofSeconds(2);

    private final List<Process> processes;
    private final Outcome outcome;
    private final PmiStore store;
    private final Duration grace;
    private final Casualties casualties = new Casualties();
    private final Set<Integer> failedBeforeTheEnd = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean hasSummedUp = new AtomicBoolean();
    private @Nullable Set<Long> killed;

    /** @param processes by rank, as far as they have been started */
    Supervisor(List<Process> processes, Outcome outcome, PmiStore store, Duration grace) {
        this.processes = processes;
        this.outcome = outcome;
        this.store = store;
        this.grace = grace;
    }

    /** @param errors ends once the rank's standard error has been passed on */
    void watch(int rank, Thread errors) {
        inBackground("exit-" + rank, () -> {
            int status = processes.get(rank).waitFor();
            // A rank's own reports are all in once its socket has been read to the end.
            if (status != 0) {
                store.awaitHangUp(rank, LAST_WORDS);
            }
            if (status == KILLED || (status != 0 && store.hasFinished(rank))) {
                casualties.awaitReport(rank, status == KILLED ? LAST_WORDS : REPORT_DELAY);
            }
            if (status != 0 && !outcome.isOver()) {
                failedBeforeTheEnd.add(rank);
            }
            outcome.onExit(status, store.hasFinished(rank) && !isLost(rank) && !casualties.wasLeftBehind(rank));
            // Ranks that are about to be ended need not complain of this one first.
            if (!outcome.isOver()) {
                store.onEnd(rank);
                if (status != 0) {
                    errors.join(LAST_WORDS);
                    casualties.nameEnded(rank, status).ifPresent(Supervisor::sayAndGoOn);
                }
            }
        });
    }

    void onLoss(int reporter, Loss loss) {
        // Once the ranks are being ended, they take each other for lost as they go.
        if (outcome.isOver() || !casualties.onReport(reporter, loss)) {
            return;
        }
        int rank = loss.rank();
        Process process = processes.get(rank);
        inBackground("loss-" + rank, () -> {
            boolean hasEnded = process.waitFor(OWN_END);
            if (!isLost(rank) || outcome.isOver()) {
                return;
            }
            if (!hasEnded && casualties.mustEnd(rank)) {
                casualties.nameLost(rank).ifPresent(sentence -> Console.say(sentence + "; killing it"));
                process.toHandle().destroyForcibly();
            } else if (!hasEnded) {
                casualties.nameLost(rank).ifPresent(Supervisor::sayAndGoOn);
            } else if (process.exitValue() == 0) {
                casualties.nameEnded(rank, 0).ifPresent(Supervisor::sayAndGoOn);
            }
        });
    }

    /** Both the job's end and a signal lead here, and the ranks get one SIGTERM. Returns the processes killed. */
    synchronized Set<Long> endAll() throws InterruptedException {
        if (killed == null) {
            killed = Descendants.endAll(grace);
        }
        return killed;
    }

    /**
     * Names the ranks that ended badly and have not been named, unless their end only follows from the job's.
     *
     * @param wasAskedToStop whether a signal ended the job, so that no rank's failure explains another's
     */
    void sumUp(boolean wasAskedToStop) throws InterruptedException {
        Set<Long> overdue = endAll();
        if (hasSummedUp.getAndSet(true)) {
            return;
        }
        List<String> late = new ArrayList<>();
        for (int rank = 0; rank < processes.size(); rank++) {
            Process process = processes.get(rank);
            if (overdue.contains(process.pid()) || !process.waitFor(LAST_WORDS)) {
                casualties.nameLost(rank).ifPresent(Console::say);
                late.add(Integer.toString(rank));
            } else if (endedBadly(rank, process.exitValue(), wasAskedToStop)) {
                casualties.nameEnded(rank, process.exitValue()).ifPresent(Console::say);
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
            boolean hasCause = casualties.mustEnd(rank) || casualties.hasLeftByItself(rank);
            return hasCause || (failedBeforeTheEnd.contains(rank) && !wasAskedToStop);
        }
        return isLost(rank)
                || casualties.wasLeftBehind(rank)
                || failedBeforeTheEnd.contains(rank)
                || (status != 0 && (wasAskedToStop || Outcome.isSignal(status)));
    }

    /** A rank that closed its world in good order is not lost, even if another missed its goodbye. */
    private boolean isLost(int rank) {
        return casualties.hasLeftByItself(rank) || (casualties.isLost(rank) && !store.hasFinished(rank));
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
