package dev.oriel.wire;

import dev.oriel.transport.Link;
import dev.oriel.transport.StreamLink;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;

/**
 * The links that stay open to ranks which were declared dead, each with one last notice to carry. Such a rank may live,
 * and would take a closed link for an ended process. Nor may the link close once the notice is written: closing a socket
 * with unread input drops its output. So the other end closes first.
 */
public final class Farewells {
    private static final class Farewell {
        final Link link;
        final MemorySegment notice;
        boolean isSent;
        long ageNanos;

        Farewell(Link link, MemorySegment notice) {
            this.link = link;
            this.notice = notice;
        }
    }

    private final Map<Integer, Farewell> open = new TreeMap<>();
    /** The ranks that have their notice coming, or have no link left to carry one. */
    private final BitSet settled = new BitSet();

    Farewells() {}

    public boolean isOwedTo(int rank) {
        return !settled.get(rank);
    }

    void begin(int rank, Link link, MemorySegment notice) {
        if (link instanceof StreamLink stream) {
            stream.dropPayloads();
        }
        settled.set(rank);
        open.put(rank, new Farewell(link, notice));
    }

    /** Gives the notice to its link, and returns false while that has no room. */
    public boolean trySend(int rank) {
        Farewell farewell = open.get(rank);
        if (farewell != null && !farewell.isSent) {
            farewell.isSent = Channel.trySend(farewell.link, farewell.notice);
        }
        return farewell == null || farewell.isSent;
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
        for (Iterator<Farewell> all = open.values().iterator(); all.hasNext(); ) {
            Farewell farewell = all.next();
            farewell.ageNanos += elapsedNanos;
            if (farewell.ageNanos >= patienceNanos) {
                farewell.link.close();
                all.remove();
            }
        }
    }

    boolean areOver() {
        return open.values().stream().noneMatch(farewell -> farewell.link.isConnected());
    }
}
