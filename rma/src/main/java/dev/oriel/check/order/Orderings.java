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
 * Passes clocks on where the program synchronises. A rank <i>releases</i> its clock to a key at some rank before the
 * real call, and another <i>acquires</i> that key after its own. It may then learn of a later release too, which can hide a
 * race but never makes one up.
 */
public final class Orderings {
    /** Something that ranks synchronise through, within one communicator or window. */
    public record Key(Through through, int number) {
        public static Key of(Through through) {
            return new Key(through, 0);
        }
    }

    /** The kinds of key. */
    public enum Through {
        COLLECTIVE,
        AGREEMENT,
        POST,
        COMPLETE,
        EXCLUSIVE_LOCK,
        SHARED_LOCK,
        ONE_WORD,
        /** Released for writes that are not told apart, and acquired by every read. */
        UNKNOWN_WORDS,
        /** Released by every write, and acquired for reads that are not told apart. */
        ALL_WORDS,
        SYNC
    }

    private static final List<Through> KINDS = List.of(Through.values());

    /** A collective's key comes round again after so many. */
    private static final int COLLECTIVES_APART = 16;

    private final PostOffice post;
    private final Clock clock;
    private final ByScope<Map<Key, long[]>> released = new ByScope<>(HashMap::new);
    private final Map<Long, Integer> collectives = new ConcurrentHashMap<>();

    public Orderings(PostOffice post, Clock clock) {
        this.post = post;
        this.clock = clock;
        post.subscribe(PostOffice.Subject.RELEASE, (_, in, _) -> onRelease(in));
        post.subscribe(PostOffice.Subject.ACQUIRE, (_, in, answer) -> onAcquire(in, answer));
    }

    public void release(Scope scope, int[] members, Key... keys) {
        boolean byWord = Arrays.stream(keys).anyMatch(key -> key.through == Through.ALL_WORDS);
        long[] shared = clock.share(byWord);
        var _ = post.ask(
                ranksOf(scope, members),
                PostOffice.Subject.RELEASE,
                out -> {
                    writeKeys(out, scope, keys);
                    Clock.write(out, shared);
                },
                _ -> true);
    }

    public void acquire(Scope scope, int[] members, Key... keys) {
        post.ask(ranksOf(scope, members), PostOffice.Subject.ACQUIRE, out -> writeKeys(out, scope, keys), Clock::read)
                .forEach(clock::join);
    }

    /** Releases to the scope's first member before a collective, runs it, and returns what acquires once it is over. */
    public Runnable meet(Scope scope, boolean isAgreement, Runnable collective) {
        // After a failure, members may differ in how many collectives they have ended.
        Key key = isAgreement
                ? Key.of(Through.AGREEMENT)
                : new Key(Through.COLLECTIVE, collectives.getOrDefault(scope.id, 0));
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
        long[] shared = Clock.read(in);
        keys.forEach(key -> clocks.merge(key, shared, Clock::later));
    }

    private synchronized void onAcquire(DataInput in, DataOutput answer) throws IOException {
        Map<Key, long[]> clocks = released.get(in.readLong());
        Clock.write(
                answer,
                readKeys(in).stream()
                        .map(clocks::get)
                        .filter(Objects::nonNull)
                        .reduce(Clock::later)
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
            out.writeByte(KINDS.indexOf(key.through));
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
