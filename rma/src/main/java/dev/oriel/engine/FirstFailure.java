package dev.oriel.engine;

import org.jspecify.annotations.Nullable;

/** Lets clean-up go on after an error, and throws the first at the end. */
public final class FirstFailure {
    private @Nullable RuntimeException first;

    public void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            if (first == null) {
                first = e;
            } else if (!first.equals(e)) {
                first.addSuppressed(e);
            }
        }
    }

    public void rethrow() {
        if (first != null) {
            throw first;
        }
    }
}
