package dev.oriel.check.race;

import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Orderings;
import dev.oriel.check.order.Orderings.Key;
import dev.oriel.check.order.Orderings.Through;
import dev.oriel.watch.Scope;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Orders ranks through single words: whoever reads one atomically, or polls it, follows those who have written it. */
final class Words {
    /** Words that share a bucket count as one. */
    private static final int BUCKETS = 4093;

    /** Each release is a round trip, so beyond this many in one era they are not told apart. */
    private static final int MAX_RELEASES = 32;

    private static final Key UNKNOWN = Key.of(Through.UNKNOWN_WORDS);
    private static final Key ALL = Key.of(Through.ALL_WORDS);
    private static final Key SYNC = Key.of(Through.SYNC);

    private final Scope window;
    private final Clock clock;
    private final Orderings orderings;
    /** By member, what has been released in the present era. */
    private final Map<Integer, Set<Key>> released = new HashMap<>();

    private long era;

    Words(Scope window, Clock clock, Orderings orderings) {
        this.window = window;
        this.clock = clock;
        this.orderings = orderings;
    }

    /** Comes before a write, and returns its era. */
    long release(int member, long offset, long bytes) {
        long now = clock.era();
        Key key = bytes > Long.BYTES ? UNKNOWN : keyOf(offset);
        synchronized (this) {
            if (era != now) {
                era = now;
                released.clear();
            }
            Set<Key> keys = released.getOrDefault(member, Set.of());
            if (keys.contains(key) || keys.contains(UNKNOWN)) {
                return now;
            }
            key = keys.size() < MAX_RELEASES ? key : UNKNOWN;
        }
        orderings.release(window, new int[] {member}, key, ALL);
        synchronized (this) {
            if (era == now) {
                released.computeIfAbsent(member, _ -> new HashSet<>()).add(key);
            }
        }
        return now;
    }

    /** Comes behind an atomic read. */
    void acquire(int member, long offset, long bytes) {
        orderings.acquire(window, new int[] {member}, bytes > Long.BYTES ? ALL : keyOf(offset), UNKNOWN);
    }

    /** A plain store that follows may be a flag. */
    void releaseBySync(int[] members) {
        orderings.release(window, members, SYNC);
    }

    void acquireByPoll(int member, long offset) {
        orderings.acquire(window, new int[] {member}, keyOf(offset), UNKNOWN, SYNC);
    }

    private static Key keyOf(long offset) {
        return new Key(Through.ONE_WORD, Math.floorMod(offset / Long.BYTES, BUCKETS));
    }
}
