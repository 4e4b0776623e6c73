package dev.oriel.recovery;

import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells an exception that only reports another rank's end or fault from one that is a rank's own. */
public final class Consequences {
    private Consequences() {}

    /**
     * What a call throws that has met a revocation, and perhaps a failure of its own before that. Its own comes first,
     * since a faster member may have revoked because of it.
     */
    public static RuntimeException ownOr(RevokedException revoked, @Nullable Throwable failure) {
        return failure instanceof RuntimeException own && find(own) == null ? own : revoked;
    }

    /** Returns Oriel's report, however deeply futures, pools or the program have wrapped it; or null if there is none. */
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
