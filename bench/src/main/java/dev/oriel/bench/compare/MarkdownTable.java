package dev.oriel.bench.compare;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Writes tables of figures, padded so that they also read well on a terminal. */
final class MarkdownTable {
    static final String NONE = "-";

    private MarkdownTable() {}

    static String twoPlaces(double value) {
        return String.format(Locale.ROOT, "%.2f", value);
    }

    /** The first row is the header, and the first column holds names. */
    static String of(List<List<String>> rows) {
        List<StringBuilder> lines = Stream.generate(() -> new StringBuilder("|"))
                .limit(rows.size() + 1L)
                .toList();
        for (int i = 0; i < rows.getFirst().size(); i++) {
            int column = i;
            int width = rows.stream()
                    .mapToInt(row -> row.get(column).length())
                    .max()
                    .orElseThrow();
            String cell = column == 0 ? " %-" + width + "s |" : " %" + width + "s |";
            lines.get(1).append("-".repeat(width + 1)).append(column == 0 ? "-|" : ":|");
            for (int row = 0; row < rows.size(); row++) {
                lines.get(row == 0 ? 0 : row + 1)
                        .append(cell.formatted(rows.get(row).get(column)));
            }
        }
        return String.join("\n", lines) + "\n";
    }
}
