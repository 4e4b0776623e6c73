package dev.oriel.launcher;

import dev.oriel.bootstrap.Loss;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Joins what the ranks report of each other with how their processes end, so that each bad end is named once. */
final class Casualties {
    private final Map<Integer, Loss> losses = new HashMap<>();
    private final Map<Integer, Loss> leftBehind = new HashMap<>();
    private final Map<Integer, String> exceptions = new HashMap<>();
    private final BitSet leftByItself = new BitSet();
    private final BitSet named = new BitSet();

    /**
     * The first report stands, unless the rank itself knows better, or another saw it still running. A lost rank
     * accuses no one, so of two ranks that accuse each other only one is ended.
     *
     * @return whether the rank is out of the job, and that is news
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

    /** A report is sent before the end that it explains, but another thread reads it. */
    synchronized void awaitReport(int rank, Duration longest) throws InterruptedException {
        long end = System.nanoTime() + longest.toNanos();
        while ((mayHaveBeenKilledByARank(rank) || !(isLost(rank) || wasLeftBehind(rank)))
                && end - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
        }
    }

    /** Says what became of a rank whose process has ended, unless that has been said. */
    synchronized Optional<String> nameEnded(int rank, int status) {
        // Otherwise the others have only seen the process go, and its status says more.
        if (mustEnd(rank) || hasLeftByItself(rank)) {
            return nameLost(rank);
        }
        Loss behind = leftBehind.get(rank);
        if (status == 0 && behind != null) {
            return once(rank, behind.sentence());
        }
        String end = Outcome.describe(rank, status) + (status == 0 ? " without closing its world" : "");
        return once(rank, end + exceptionOf(rank));
    }

    /** Gives the cause that was reported for a rank, unless the rank has been named. */
    synchronized Optional<String> nameLost(int rank) {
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
        boolean isFirst = !named.get(rank);
        named.set(rank);
        return isFirst ? Optional.of(sentence) : Optional.empty();
    }
}
