package dev.oriel.profile;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The table of lines, as cells and as text. */
final class ProfileTable {
    static final List<String> HEADER =
            List.of("Line", "Call", "Count", "Bytes", "Time", "Ranks", "Least", "Most", "On rank", "Waited for");

    /** The index of the first column of numbers, which are aligned to the right. */
    static final int FIRST_FIGURE = 2;

    private static final int MAX_LINES_AS_TEXT = 20;

    private ProfileTable() {}

    static List<String> cellsOf(Summary.Line line) {
        return List.of(
                line.line(),
                line.call(),
                Long.toString(line.count()),
                line.bytes() == 0 ? "-" : size(line.bytes()),
                time(line.nanos()),
                Integer.toString(line.ranks()),
                time(line.leastNanos()),
                time(line.mostNanos()),
                Integer.toString(line.slowest()),
                line.waitedFor() < 0 ? "-" : "rank " + line.waitedFor());
    }

    static String asText(Summary summary, Path page) {
        List<List<String>> rows = new ArrayList<>(List.of(HEADER));
        summary.lines.stream().limit(MAX_LINES_AS_TEXT).forEach(line -> rows.add(cellsOf(line)));
        int[] widths = IntStream.range(0, HEADER.size())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .toArray();
        StringBuilder text = new StringBuilder("oriel: " + summary.headline() + "\n");
        for (List<String> row : rows) {
            for (int column = 0; column < widths.length; column++) {
                // A name from the program must not send control codes to the terminal.
                String cell = row.get(column).replaceAll("\\p{Cc}", "?");
                String padding = " ".repeat(widths[column] - cell.length());
                text.append("  ").append(column < FIRST_FIGURE ? cell + padding : padding + cell);
            }
            text.append('\n');
        }
        int more = summary.lines.size() - MAX_LINES_AS_TEXT;
        return text.append(more > 0 ? "oriel: " + more + " more lines, and the rest," : "oriel: the rest")
                .append(more > 0 ? " are in " : " is in ")
                .append(page)
                .append('\n')
                .toString();
    }

    static String time(long nanos) {
        return scaled(nanos, "ns", "us", "ms", "s");
    }

    static String size(long bytes) {
        return scaled(bytes, "B", "kB", "MB", "GB", "TB", "PB");
    }

    private static String scaled(long whole, String... units) {
        double value = (double) whole;
        int unit = 0;
        for (; value >= 999.5 && unit < units.length - 1; unit++) {
            value /= 1000;
        }
        return String.format(
                Locale.ROOT,
                unit == 0 || value >= 99.95 ? "%.0f %s" : value >= 9.995 ? "%.1f %s" : "%.2f %s",
                value,
                units[unit]);
    }
}
