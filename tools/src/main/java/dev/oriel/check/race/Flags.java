package dev.oriel.check.race;

import dev.oriel.check.order.HappensBefore;
import dev.oriel.check.order.HappensBefore.Key;
import dev.oriel.check.order.HappensBefore.KeyKind;
import dev.oriel.check.order.VectorClock;
import dev.oriel.watch.Scope;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Orders ranks through flags, which are single words of a window. A rank that reads a word atomically, or polls it, is
 * ordered after the ranks that have written it.
 */
final class Flags {
    /** Words that share a bucket count as one. */
    private static final int BUCKETS = 4093;

    /**
     * Each release costs a round trip, so beyond this many at one clock version, words are no longer tracked singly.
     */
    private static final int MAX_RELEASES = 32;

    private static final Key UNKNOWN = Key.of(KeyKind.UNKNOWN_WORDS);
    private static final Key ALL = Key.of(KeyKind.ALL_WORDS);
    private static final Key SYNC = Key.of(KeyKind.SYNC);

    private final Scope window;
    private final VectorClock clock;
    private final HappensBefore happensBefore;
    /** For each member, the keys that have been released at the clock's current version. */
    private final Map<Integer, Set<Key>> released = new HashMap<>();

    private long version;

    Flags(Scope window, VectorClock clock, HappensBefore happensBefore) {
        this.window = window;
        this.clock = clock;
        this.happensBefore = happensBefore;
    }

    /** Called before a write. Returns the clock's version. */
    long release(int member, long offset, long bytes) {
        long now = clock.version();
        Key key = bytes > Long.BYTES ? UNKNOWN : keyOf(offset);
        synchronized (this) {
            if (version != now) {
                version = now;
                released.clear();
            }
            Set<Key> keys = released.getOrDefault(member, Set.of());
            if (keys.contains(key) || keys.contains(UNKNOWN)) {
                return now;
            }
            key = keys.size() < MAX_RELEASES ? key : UNKNOWN;
        }
        happensBefore.release(window, new int[] {member}, key, ALL);
        synchronized (this) {
            if (version == now) {
                released.computeIfAbsent(member, _ -> new HashSet<>()).add(key);
            }
        }
        return now;
    }

    /** Called after an atomic read. */
    void acquire(int member, long offset, long bytes) {
        happensBefore.acquire(window, new int[] {member}, bytes > Long.BYTES ? ALL : keyOf(offset), UNKNOWN);
    }

    /** Called at {@code Window.sync()}, since a plain store after it may set a flag. */
    void releaseBySync(int[] members) {
        happensBefore.release(window, members, SYNC);
    }

    void acquireByPoll(int member, long offset) {
        happensBefore.acquire(window, new int[] {member}, keyOf(offset), UNKNOWN, SYNC);
    }

    private static Key keyOf(long offset) {
        return new Key(KeyKind.ONE_WORD, Math.floorMod(offset / Long.BYTES, BUCKETS));
    }
}
