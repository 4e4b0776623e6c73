package dev.oriel.launcher;

import dev.oriel.ffm.pmi.Loss;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Combines the failures that ranks report with the exit statuses of their processes, so that each failure is printed
 * once.
 */
final class RankFailures {
    private final Map<Integer, Loss> losses = new HashMap<>();
    private final Map<Integer, Loss> leftBehind = new HashMap<>();
    private final Map<Integer, String> exceptions = new HashMap<>();
    private final BitSet leftByItself = new BitSet();
    private final BitSet described = new BitSet();

    /**
     * Notes that a rank is reported as lost. The first report counts, unless the rank itself reports its cause, or a
     * later reporter saw it still running. Reports from a lost rank about others are ignored, so of two ranks that
     * report each other only one is ended.
     *
     * @return whether this is the first report that the rank is out of the job
     */
    synchronized boolean onReport(int reporter, Loss loss) {
        notifyAll();
        if (loss.kind() == Loss.Kind.THREW) {
            exceptions.put(loss.rank(), loss.cause());
            return false;
        } else if (loss.kind() == Loss.Kind.LEFT_BEHIND) {
            leftBehind.put(loss.rank(), loss);
            return false;
        }
        boolean isOwn = reporter == loss.rank();
        if (!isOwn && isLost(reporter)) {
            return false;
        }
        boolean isNews = losses.putIfAbsent(loss.rank(), loss) == null;
        if (isOwn && !loss.mustEnd()) {
            losses.put(reporter, loss);
            leftByItself.set(reporter);
        } else if (loss.mustEnd() && mayHaveBeenKilledByARank(loss.rank())) {
            losses.put(loss.rank(), loss);
        }
        return isNews;
    }

    synchronized boolean isLost(int rank) {
        return losses.containsKey(rank);
    }

    synchronized boolean hasLeftByItself(int rank) {
        return leftByItself.get(rank);
    }

    synchronized boolean wasLeftBehind(int rank) {
        return leftBehind.containsKey(rank);
    }

    synchronized boolean mustEnd(int rank) {
        Loss loss = losses.get(rank);
        return loss != null && loss.mustEnd();
    }

    /**
     * Waits for a rank's report. It is sent before the exit that it explains, but another thread reads it and may be
     * later.
     */
    synchronized void awaitReport(int rank, Duration longest) throws InterruptedException {
        long end = System.nanoTime() + longest.toNanos();
        while ((mayHaveBeenKilledByARank(rank) || !(isLost(rank) || wasLeftBehind(rank)))
                && end - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
        }
    }

    /** Describes how a rank's process ended. Returns empty if that rank has been described before. */
    synchronized Optional<String> describeExit(int rank, int status) {
        // In the other cases the reporters only saw the process vanish, and its exit status says more.
        if (mustEnd(rank) || hasLeftByItself(rank)) {
            return describeLoss(rank);
        }
        Loss behind = leftBehind.get(rank);
        if (status == 0 && behind != null) {
            return once(rank, behind.sentence());
        }
        String end = Outcome.describe(rank, status) + (status == 0 ? " without closing its world" : "");
        return once(rank, end + exceptionOf(rank));
    }

    /**
     * Describes the reported cause of a rank's loss. Returns empty if there is none, or that rank has been described
     * before.
     */
    synchronized Optional<String> describeLoss(int rank) {
        Loss loss = losses.get(rank);
        return loss == null
                ? Optional.empty()
                : once(rank, loss.sentence() + (loss.mustEnd() ? "" : exceptionOf(rank)));
    }

    private boolean mayHaveBeenKilledByARank(int rank) {
        Loss loss = losses.get(rank);
        return loss != null && loss.kind() == Loss.Kind.DECLARED_AND_GONE;
    }

    private String exceptionOf(int rank) {
        return exceptions.containsKey(rank) ? " (" + exceptions.get(rank) + ")" : "";
    }

    private Optional<String> once(int rank, String sentence) {
        boolean isFirst = !described.get(rank);
        described.set(rank);
        return isFirst ? Optional.of(sentence) : Optional.empty();
    }
}
