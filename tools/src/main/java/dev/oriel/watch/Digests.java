package dev.oriel.watch;

/** A fast hash of 64-bit words. It detects accidental changes, and is not cryptographic. */
public final class Digests {
    private static final long ODD_MULTIPLIER = 0x9E3779B97F4A7C15L;

    private Digests() {}

    /** One-to-one in each argument, so a change of a single word always shows. */
    public static long mix(long digest, long word) {
        return Long.rotateLeft((digest + word + 1) * ODD_MULTIPLIER, 29);
    }
}
