package dev.oriel.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import java.util.SplittableRandom;

/**
 * Counts keys in a hash table that is spread over all ranks, with no lock. A rank claims a slot for a key by
 * compare-and-exchange, and counts by accumulate. The slot's owner takes no part.
 *
 * <pre>bin/oriel run -n 4 examples/src/main/java/dev/oriel/examples/HashTable.java [KEYS]</pre>
 */
public final class HashTable {
    /** A slot is a key and then its count. Window memory starts zeroed, so 0 marks a free slot and is no key. */
    private static final long SLOT_BYTES = 2 * Long.BYTES;

    private static final long FREE = 0;

    private final Window window;
    private final int ranks;
    private final long slots;

    private HashTable(Window window, int ranks) {
        this.window = window;
        this.ranks = ranks;
        slots = window.sizeOf(0) / SLOT_BYTES * ranks;
    }

    public static void main(String[] args) {
        long keys = args.length > 0 ? Long.parseLong(args[0]) : 10_000;
        try (Communicator world = Oriel.join();
                // The table stays under half full, so searches are short and always meet a free slot.
                Window window = world.allocate((2 * keys / world.size() + 1) * SLOT_BYTES, WindowOption.LONG_ATOMICS);
                var _ = window.lockAll()) {
            HashTable table = new HashTable(window, world.size());

            // All ranks insert the same keys at the same time, so they race for the slots.
            for (long key = 1; key <= keys; key++) {
                table.add(key, key);
            }
            window.flushAll();
            world.barrier();

            // Each rank looks up its share of those keys, and as many keys that no one inserted.
            for (long key = world.rank() + 1L; key <= 2 * keys; key += world.size()) {
                long expected = key <= keys ? key * world.size() : 0;
                if (table.countOf(key) != expected) {
                    throw new AssertionError("Key " + key + " counts " + table.countOf(key) + ", not " + expected);
                }
            }
            world.barrier();
            if (world.rank() == 0) {
                System.out.println("hash table: " + keys + " keys from each of " + world.size() + " ranks, correct");
            }
        }
    }

    private void add(long key, long amount) {
        for (long slot = homeOf(key); ; slot = (slot + 1) % slots) {
            long found = window.compareAndExchange(ownerOf(slot), keyOffset(slot), JAVA_LONG, FREE, key);
            if (found == FREE || found == key) {
                window.accumulate(ownerOf(slot), countOffset(slot), JAVA_LONG, amount, Op.SUM);
                return;
            }
        }
    }

    private long countOf(long key) {
        for (long slot = homeOf(key); ; slot = (slot + 1) % slots) {
            long found = read(ownerOf(slot), keyOffset(slot));
            if (found == FREE) {
                return 0;
            }
            if (found == key) {
                return read(ownerOf(slot), countOffset(slot));
            }
        }
    }

    /** Unlike a get, this is atomic, and so safe while other ranks add. */
    private long read(int rank, long offset) {
        return window.fetchAndOp(rank, offset, JAVA_LONG, 0, Op.NO_OP);
    }

    private long homeOf(long key) {
        return new SplittableRandom(key).nextLong(slots);
    }

    private int ownerOf(long slot) {
        return (int) (slot % ranks);
    }

    private long keyOffset(long slot) {
        return slot / ranks * SLOT_BYTES;
    }

    private long countOffset(long slot) {
        return keyOffset(slot) + Long.BYTES;
    }
}
