package dev.oriel.check;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One origin's operations on one target that nothing has completed yet. */
final class Unfinished {
    private final TouchMap accesses = new TouchMap();
    private final Set<Touch> fetches = new HashSet<>();
    private final Set<BusySource> sources = new LinkedHashSet<>();
    private final Findings findings;

    Unfinished(Findings findings) {
        this.findings = findings;
    }

    /** Returns a conflict with an earlier operation, if there is one. */
    Optional<Conflict> add(Touch access, @Nullable BusySource source) {
        Optional<Conflict> conflict = accesses.conflictWith(access);
        if (access.kind != Touch.Kind.PUT && access.kind != Touch.Kind.GET) {
            // Atomic calls keep their order, so whatever follows this one also follows those before it.
            accesses.forget(Touch.Kind.ATOMIC_WRITE, access);
            accesses.forget(Touch.Kind.ATOMIC_READ, access);
        }
        if (!access.done) {
            accesses.add(access);
            if (access.fetches) {
                fetches.add(access);
            }
        }
        if (source != null) {
            sources.add(source);
        }
        return conflict;
    }

    /** One operation's request has completed. */
    void completeLocally(Touch access, @Nullable BusySource source) {
        if (fetches.remove(access)) {
            access.done = true;
        }
        if (source != null && sources.remove(source)) {
            source.release(findings);
        }
    }

    /** Sources are free and results have arrived, but what was written may not be visible yet. */
    void completeLocally() {
        fetches.forEach(access -> access.done = true);
        fetches.clear();
        releaseSources();
    }

    /** A signal follows the earlier writes, and the program may learn from an answer to it that they have landed. */
    void completeWrites() {
        accesses.forget(Touch.Kind.PUT);
        accesses.forget(Touch.Kind.ATOMIC_WRITE);
        releaseSources();
    }

    void releaseSources() {
        sources.forEach(source -> source.release(findings));
        sources.clear();
    }
}
