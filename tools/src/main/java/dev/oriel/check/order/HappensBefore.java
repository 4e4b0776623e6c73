package dev.oriel.check.order;

import dev.oriel.watch.Scope;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Passes vector clocks between ranks wherever the program synchronises. Before the real call, a rank <i>releases</i>
 * its clock: it stores it under a key at some rank. After its own real call, another rank <i>acquires</i> that key: it
 * merges the stored clock into its own. It may pick up a later release too, which can hide a race but never causes a
 * false alarm.
 */
public final class HappensBefore {
    /** Something that ranks synchronise through, within one communicator or window. */
    public record Key(KeyKind kind, int number) {
        public static Key of(KeyKind kind) {
            return new Key(kind, 0);
        }
    }

    /** The kinds of key. */
    public enum KeyKind {
        COLLECTIVE,
        AGREEMENT,
        POST,
        COMPLETE,
        EXCLUSIVE_LOCK,
        SHARED_LOCK,
        ONE_WORD,
        /** Released by a write whose word is not tracked singly, and acquired by every read. */
        UNKNOWN_WORDS,
        /** Released by every write, and acquired by a read whose word is not tracked singly. */
        ALL_WORDS,
        SYNC
    }

    private static final List<KeyKind> KINDS = List.of(KeyKind.values());

    /** The key of a collective is used again after this many collectives. */
    private static final int COLLECTIVES_APART = 16;

    private final ControlMessages control;
    private final VectorClock clock;
    private final ByScope<Map<Key, long[]>> released = new ByScope<>(HashMap::new);
    private final Map<Long, Integer> collectives = new ConcurrentHashMap<>();

    public HappensBefore(ControlMessages control, VectorClock clock) {
        this.control = control;
        this.clock = clock;
        control.subscribe(ControlMessages.Subject.RELEASE, (_, in, _) -> onRelease(in));
        control.subscribe(ControlMessages.Subject.ACQUIRE, (_, in, answer) -> onAcquire(in, answer));
    }

    public void release(Scope scope, int[] members, Key... keys) {
        boolean throughFlag = Arrays.stream(keys).anyMatch(key -> key.kind == KeyKind.ALL_WORDS);
        long[] shared = clock.share(throughFlag);
        var _ = control.request(
                ranksOf(scope, members),
                ControlMessages.Subject.RELEASE,
                out -> {
                    writeKeys(out, scope, keys);
                    VectorClock.write(out, shared);
                },
                _ -> true);
    }

    public void acquire(Scope scope, int[] members, Key... keys) {
        control.request(
                        ranksOf(scope, members),
                        ControlMessages.Subject.ACQUIRE,
                        out -> writeKeys(out, scope, keys),
                        VectorClock::read)
                .forEach(clock::join);
    }

    /**
     * Releases this rank's clock at member 0 and runs a collective. The caller runs the result once the collective has
     * completed, which acquires all members' clocks.
     */
    public Runnable aroundCollective(Scope scope, boolean isAgreement, Runnable collective) {
        // An agreement has a key of its own, since after a failure the members' counts of collectives may differ.
        Key key = isAgreement
                ? Key.of(KeyKind.AGREEMENT)
                : new Key(KeyKind.COLLECTIVE, collectives.getOrDefault(scope.id, 0));
        int[] first = {0};
        synchronized (this) {
            released.open(scope.id);
        }
        release(scope, first, key);
        collective.run();
        collectives.merge(scope.id, 1, (count, one) -> (count + one) % COLLECTIVES_APART);
        return () -> acquire(scope, first, key);
    }

    public synchronized void open(Scope scope) {
        released.open(scope.id);
    }

    public synchronized void close(Scope scope) {
        released.close(scope.id);
        collectives.remove(scope.id);
    }

    private synchronized void onRelease(DataInput in) throws IOException {
        Map<Key, long[]> clocks = released.get(in.readLong());
        List<Key> keys = readKeys(in);
        long[] shared = VectorClock.read(in);
        keys.forEach(key -> clocks.merge(key, shared, VectorClock::later));
    }

    private synchronized void onAcquire(DataInput in, DataOutput answer) throws IOException {
        Map<Key, long[]> clocks = released.get(in.readLong());
        VectorClock.write(
                answer,
                readKeys(in).stream()
                        .map(clocks::get)
                        .filter(Objects::nonNull)
                        .reduce(VectorClock::later)
                        .orElse(new long[0]));
    }

    private static int[] ranksOf(Scope scope, int[] members) {
        return IntStream.of(members)
                .filter(scope::has)
                .distinct()
                .map(scope::rankInJob)
                .toArray();
    }

    private static void writeKeys(DataOutput out, Scope scope, Key[] keys) throws IOException {
        out.writeLong(scope.id);
        out.writeInt(keys.length);
        for (Key key : keys) {
            out.writeByte(KINDS.indexOf(key.kind));
            out.writeInt(key.number);
        }
    }

    private static List<Key> readKeys(DataInput in) throws IOException {
        List<Key> keys = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            keys.add(new Key(KINDS.get(in.readByte()), in.readInt()));
        }
        return keys;
    }
}
