package dev.oriel.spi;

import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a rank's own exceptions from those that only report another rank's death, departure or fault. */
public final class Consequences {
    private Consequences() {}

    /**
     * Chooses what a call throws that has met a revocation, and perhaps a failure of its own before that. Its own
     * failure wins, since a faster member may have revoked because of it.
     */
    public static RuntimeException ownOr(RevokedException revoked, @Nullable Throwable failure) {
        return failure instanceof RuntimeException own && find(own) == null ? own : revoked;
    }

    /** Returns the exception among the causes that reports another rank's trouble, or null if there is none. */
    public static @Nullable RuntimeException find(Throwable failure) {
        // A chain of causes can be a circle.
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Throwable next = failure; next != null && seen.add(next); next = next.getCause()) {
            if (next instanceof RankFailedException
                    || next instanceof RankLeftException
                    || next instanceof RevokedException
                    || next instanceof FailedElsewhereException) {
                return (RuntimeException) next;
            }
        }
        return null;
    }
}
