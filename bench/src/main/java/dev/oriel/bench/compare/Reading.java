package dev.oriel.bench.compare;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One case's figure, as a job prints it.
 *
 * @param steps how many steps were timed, or 0 if the line does not say
 */
record Reading(String name, double nanos, long steps) {
    private static final Pattern CSV_ROW = Pattern.compile("(\\w+),\\d+,(\\d+\\.\\d+),[\\d.]+,(\\d+),(\\d+)\\b");
    private static final Pattern SENTENCE = Pattern.compile("([a-z -]+): (\\d+\\.\\d+) (us|ns) per .*correct");

    static Optional<Reading> parse(String line) {
        Matcher row = CSV_ROW.matcher(line);
        if (row.lookingAt()) {
            long steps = Long.parseLong(row.group(3)) * Long.parseLong(row.group(4));
            return Optional.of(new Reading(row.group(1), Double.parseDouble(row.group(2)), steps));
        }
        Matcher sentence = SENTENCE.matcher(line);
        if (sentence.matches()) {
            double nanos =
                    Double.parseDouble(sentence.group(2)) * (sentence.group(3).equals("us") ? 1000 : 1);
            return Optional.of(new Reading(sentence.group(1).replace(' ', '-'), nanos, 0));
        }
        return Optional.empty();
    }
}
