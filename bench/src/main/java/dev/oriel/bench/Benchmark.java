package dev.oriel.bench;

import java.util.Set;
import java.util.function.Function;

/**
 * A named case.
 *
 * @param bytes the size of one operation, or {@link #ANY_SIZE} for a case that runs at each size asked for
 * @param setUp called on each rank that takes part, once per size
 */
record Benchmark(String name, String description, long bytes, Set<Trait> traits, Function<Trial, Workload> setUp) {
    static final long ANY_SIZE = -1;

    enum Trait {
        /** A step is a burst of operations, so the figure of interest is a rate. */
        BURST,
        /** The same transfer is also timed without Oriel. */
        FLOOR,
        /** All ranks take part, instead of the first and the last. */
        ALL_RANKS,
        /** Follows {@code --sync}. */
        CHOSEN_SYNC,
        /** Follows {@code --window}. */
        CHOSEN_WINDOW
    }

    static Benchmark sweep(String name, String description, Function<Trial, Workload> setUp, Trait... traits) {
        return fixed(name, description, ANY_SIZE, setUp, traits);
    }

    static Benchmark fixed(
            String name, String description, long bytes, Function<Trial, Workload> setUp, Trait... traits) {
        return new Benchmark(name, description, bytes, Set.of(traits), setUp);
    }

    boolean has(Trait trait) {
        return traits.contains(trait);
    }

    boolean isSweep() {
        return bytes == ANY_SIZE;
    }
}
