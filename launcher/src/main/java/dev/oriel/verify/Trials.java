package dev.oriel.verify;

import dev.oriel.Route;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How often a rule was checked between two ranks, and how often it was broken.
 *
 * @param example the first breach, or empty
 */
record Trials(Rule rule, int origin, int target, Route route, long trials, long breaches, String example)
        implements Serializable {
    /** The origin of what several ranks did together. */
    static final int SEVERAL = -1;

    /** Counts a rank's trials. */
    static final class Tally {
        private record Key(Rule rule, int origin, int target, Route route) {}

        private final Map<Key, Trials> outcomes = new LinkedHashMap<>();

        /** Counts one, which has failed if there is a breach to describe. */
        void count(Rule rule, int origin, int target, Route route, @Nullable String breach) {
            Trials one =
                    new Trials(rule, origin, target, route, 1, breach == null ? 0 : 1, breach == null ? "" : breach);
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
                breaches + later.breaches,
                breaches > 0 ? example : later.example);
    }
}
