package dev.oriel.examples.nas;

/** The benchmarks' generator, x = 5^13 x mod 2^46, which can start anywhere in its sequence. */
final class NasRandom {
    private static final long MULTIPLIER = 1_220_703_125;
    private static final long MODULUS = 1L << 46;

    private long x = 314_159_265;

    /** Skips this many numbers. A product may overflow, since only its low bits count. */
    NasRandom(long skipped) {
        for (long power = MULTIPLIER; skipped > 0; skipped >>= 1, power *= power) {
            x *= (skipped & 1) == 0 ? 1 : power;
        }
    }

    double next() {
        x = x * MULTIPLIER & (MODULUS - 1);
        return (double) x / MODULUS;
    }
}
