package dev.oriel.verify;

import dev.oriel.Route;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How often a rule was checked between two ranks, and how often it was violated.
 *
 * @param example a description of the first violation, or empty
 */
record Trials(Rule rule, int origin, int target, Route route, long trials, long violations, String example)
        implements Serializable {
    /** Stands for the origin in a check that several ranks made together. */
    static final int SEVERAL = -1;

    /** Counts a rank's trials. */
    static final class Tally {
        private record Key(Rule rule, int origin, int target, Route route) {}

        private final Map<Key, Trials> outcomes = new LinkedHashMap<>();

        /** Counts one trial. The violation is null if it passed. */
        void count(Rule rule, int origin, int target, Route route, @Nullable String violation) {
            Trials one = new Trials(
                    rule, origin, target, route, 1, violation == null ? 0 : 1, violation == null ? "" : violation);
            outcomes.merge(new Key(rule, origin, target, route), one, Trials::plus);
        }

        List<Trials> drain() {
            List<Trials> all = List.copyOf(outcomes.values());
            outcomes.clear();
            return all;
        }
    }

    private Trials plus(Trials later) {
        return new Trials(
                rule,
                origin,
                target,
                route,
                trials + later.trials,
                violations + later.violations,
                violations > 0 ? example : later.example);
    }
}
