package dev.oriel.wire;

import dev.oriel.transport.Link;
import dev.oriel.transport.StreamLink;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;

/**
 * The links that stay open to ranks which were declared dead, each to carry one last notice. Such a rank may still run,
 * and would take a closed link for an ended process. The other end closes first, since closing a socket with unread
 * input drops its output.
 */
public final class LingeringLinks {
    private static final class Lingering {
        final Link link;
        final MemorySegment notice;
        boolean isSent;
        long ageNanos;

        Lingering(Link link, MemorySegment notice) {
            this.link = link;
            this.notice = notice;
        }
    }

    private final Map<Integer, Lingering> open = new TreeMap<>();
    /** The ranks whose notice is on its way, or that have no link to carry one. */
    private final BitSet settled = new BitSet();

    public boolean isOwedTo(int rank) {
        return !settled.get(rank);
    }

    void begin(int rank, Link link, MemorySegment notice) {
        if (link instanceof StreamLink stream) {
            stream.cancelZeroCopySends();
        }
        settled.set(rank);
        open.put(rank, new Lingering(link, notice));
    }

    /** Gives the notice to its link, and returns false while that has no room. */
    public boolean trySend(int rank) {
        Lingering kept = open.get(rank);
        if (kept != null && !kept.isSent) {
            kept.isSent = Channel.trySend(kept.link, kept.notice);
        }
        return kept == null || kept.isSent;
    }

    public void onLinkLost(int rank) {
        settled.set(rank);
        open.remove(rank);
    }

    /** Closes the links that have been kept for so long. A full one costs each poll a system call. */
    public void tick(long elapsedNanos, long patienceNanos) {
        if (open.isEmpty()) {
            return;
        }
        for (Iterator<Lingering> all = open.values().iterator(); all.hasNext(); ) {
            Lingering kept = all.next();
            kept.ageNanos += elapsedNanos;
            if (kept.ageNanos >= patienceNanos) {
                kept.link.close();
                all.remove();
            }
        }
    }

    boolean areOver() {
        return open.values().stream().noneMatch(kept -> kept.link.isConnected());
    }
}
