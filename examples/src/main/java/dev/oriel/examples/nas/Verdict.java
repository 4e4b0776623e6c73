package dev.oriel.examples.nas;

import dev.oriel.Communicator;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;

/** Chooses a class of problem, and judges its result. */
final class Verdict<Problem> {
    private final String name;
    private final Problem problem;
    private final long startNanos = System.nanoTime();

    /** The first argument names the class, which is S if there is none. */
    Verdict(String kernel, Map<String, Problem> classes, String[] args) {
        String letter = args.length > 0 ? args[0].toUpperCase(Locale.ROOT) : "S";
        Problem chosen = classes.get(letter);
        if (chosen == null) {
            throw new IllegalArgumentException(
                    kernel + " has the classes " + new TreeSet<>(classes.keySet()) + ", not " + letter);
        }
        name = kernel + " class " + letter;
        problem = chosen;
    }

    Problem problem() {
        return problem;
    }

    void require(double found, double published, double tolerance) {
        if (!(Math.abs(found - published) <= tolerance * Math.abs(published))) {
            throw new AssertionError(name + " found " + found + ", and the published value is " + published);
        }
    }

    void announce(Communicator world, String result) {
        if (world.rank() == 0) {
            double seconds = (System.nanoTime() - startNanos) / 1e9;
            System.out.printf(
                    Locale.ROOT, "%s on %d ranks: %s in %.1f s, verified%n", name, world.size(), result, seconds);
        }
    }
}
