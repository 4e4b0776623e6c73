package mpi;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What a program has attached to a communicator, a window or a datatype, by key. */
final class Attributes {
    /** The keys below it are MPI's own. */
    private static final int FIRST_KEY = 16;

    private static final AtomicInteger NEXT_KEY = new AtomicInteger(FIRST_KEY);

    private final Map<Integer, Object> values = new ConcurrentHashMap<>();

    static int newKey() {
        return NEXT_KEY.getAndIncrement();
    }

    static void requireKey(int key) {
        if (key < FIRST_KEY || key >= NEXT_KEY.get()) {
            throw Errors.of(
                    MPI.ERR_KEYVAL, key + " is not a key that the program may use. Get one from createKeyval()");
        }
    }

    /** A null value deletes. */
    void set(int key, @Nullable Object value) {
        requireKey(key);
        values.compute(key, (_, _) -> value);
    }

    @Nullable
    Object get(int key) {
        requireKey(key);
        return values.get(key);
    }

    void copyFrom(Attributes other) {
        values.putAll(other.values);
    }
}
