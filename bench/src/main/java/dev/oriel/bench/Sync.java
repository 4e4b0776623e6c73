package dev.oriel.bench;

import dev.oriel.Assertion;
import dev.oriel.Epoch;
import dev.oriel.Window;
import java.util.function.Supplier;

/** How each step's operations are completed. */
enum Sync {
    FLUSH,
    FLUSH_LOCAL,
    LOCK,
    LOCK_SHARED,
    LOCK_ALL,
    FENCE,
    PSCW;

    /**
     * Returns what opens one step's epoch at an origin. A run has one kind of synchronisation, so each loop sees one
     * supplier and inlines it.
     *
     * @param bothWays whether the peer is an origin too
     */
    Supplier<Epoch> atOrigin(Trial trial, Window window, boolean bothWays) {
        int peer = trial.peer();
        int[] peers = {peer};
        Assertion[] none = {};
        return switch (this) {
            case FLUSH -> {
                trial.hold(window.lockAll());
                yield endingIn(() -> window.flush(peer));
            }
            case FLUSH_LOCAL -> {
                trial.hold(window.lockAll());
                yield endingIn(() -> window.flushLocal(peer));
            }
            case LOCK -> () -> window.lockExclusive(peer, none);
            case LOCK_SHARED -> () -> window.lockShared(peer, none);
            case LOCK_ALL -> () -> window.lockAll(none);
            case FENCE -> {
                window.fence();
                yield endingIn(() -> window.fence(none));
            }
            case PSCW -> bothWays ? () -> window.exchange(peers) : () -> window.start(peers);
        };
    }

    /** Returns the loop of a rank that is only a target. */
    Workload.Loop atTarget(Trial trial, Window window) {
        int[] peers = {trial.peer()};
        Assertion[] none = {};
        return switch (this) {
            case FLUSH, FLUSH_LOCAL, LOCK, LOCK_SHARED, LOCK_ALL -> Workload.Loop.IDLE;
            case FENCE -> {
                window.fence();
                yield steps -> {
                    for (int i = 0; i < steps; i++) {
                        window.fence(none);
                    }
                };
            }
            case PSCW ->
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        window.post(peers).close();
                    }
                };
        };
    }

    private static Supplier<Epoch> endingIn(Epoch end) {
        return () -> end;
    }

    @Override
    public String toString() {
        return Units.spell(this);
    }
}
