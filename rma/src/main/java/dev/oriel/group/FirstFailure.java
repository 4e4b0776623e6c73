package dev.oriel.group;

import org.jspecify.annotations.Nullable;

/** Lets clean-up go on after an error, and throws the first at the end. */
public final class FirstFailure {
    private @Nullable RuntimeException first;

    /** Returns the earlier of two errors, with the later one suppressed in it. */
    public static RuntimeException merge(@Nullable RuntimeException earlier, RuntimeException later) {
        if (earlier != null && !earlier.equals(later)) {
            earlier.addSuppressed(later);
        }
        return earlier != null ? earlier : later;
    }

    public void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            first = merge(first, e);
        }
    }

    public void rethrow() {
        if (first != null) {
            throw first;
        }
    }
}
