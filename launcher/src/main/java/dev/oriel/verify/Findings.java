package dev.oriel.verify;

import static java.util.stream.Collectors.joining;

import java.io.PrintStream;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/** What is wrong, each with its cure. A warning is about something that works, but worse than it could. */
final class Findings {
    private static final int MAX_NAMES = 8;

    private final Set<String> failures = new LinkedHashSet<>();
    private final Set<String> warnings = new LinkedHashSet<>();

    void fail(String what, String cure) {
        failures.add("FAILED: " + what + "\n  Cure: " + cure + ".");
    }

    void warn(String what, String cure) {
        warnings.add("WARNING: " + what + "\n  Cure: " + cure + ".");
    }

    static String listed(Collection<String> names) {
        String first = names.stream().limit(MAX_NAMES).collect(joining("; "));
        return names.size() <= MAX_NAMES ? first : first + "; and " + (names.size() - MAX_NAMES) + " more";
    }

    /** Returns whether nothing failed. */
    boolean print(PrintStream out) {
        out.println();
        warnings.forEach(out::println);
        failures.forEach(out::println);
        out.printf(
                "%s, with %s and %s%n",
                failures.isEmpty() ? "Passed" : "Not passed",
                Report.counted(failures.size(), "failure"),
                Report.counted(warnings.size(), "warning"));
        return failures.isEmpty();
    }
}
