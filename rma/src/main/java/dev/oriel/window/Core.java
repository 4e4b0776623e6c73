package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.Assertion;
import dev.oriel.OrielTimeoutException;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;

/** What the pieces of one rank's end of a window share. */
record Core(
        Context context, Engine engine, Kind kind, boolean longAtomics, Parts parts, Targets targets, Notices notices) {
    /** Refuses assertions that do not apply to a call, and tells whether the first of those that do was given. */
    boolean asserts(Assertion[] given, Assertion wanted, Assertion alsoAllowed, String call) {
        boolean found = false;
        for (Assertion assertion : given) {
            if (requireNonNull(assertion) != wanted && assertion != alsoAllowed) {
                throw new IllegalArgumentException(context.cannot(call) + assertion + " does not apply to this call");
            }
            found |= assertion == wanted;
        }
        return found;
    }

    /** Ends a wait in a {@code close()} that would keep an exception from being seen. */
    void giveUpIfUnwinding(Wait wait, String call) {
        if (wait.hidesAnException()) {
            throw new OrielTimeoutException(
                    context.cannot(call) + "an exception is on its way out, so it gave up waiting for " + wait);
        }
    }
}
