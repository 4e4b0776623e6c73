package dev.oriel.profile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Fills in {@code profile.html}. Only numbers go into its script, and the program's names only into escaped text. */
final class ProfilePage {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{(\\w+)}");

    /** With more ranks than this, a cell of the traffic map covers several ranks. */
    private static final int MAX_CELLS = 256;

    private ProfilePage() {}

    static String of(Summary summary) throws IOException {
        int ranksPerCell = Math.ceilDiv(summary.ranks, MAX_CELLS);
        long[] inOriel = new long[summary.ranks];
        summary.profiles.forEach(profile -> inOriel[profile.rank()] = profile.nanosInOriel());
        Map<String, String> values = Map.of(
                "headline", escaped(summary.headline()),
                "endNanos", Long.toString(summary.endNanos),
                "nanosInOriel", Arrays.toString(inOriel),
                "ranksPerCell", Integer.toString(ranksPerCell),
                "bytes", Arrays.deepToString(traffic(summary, ranksPerCell)).replace(" ", ""),
                "header", row("th", ProfileTable.HEADER),
                "rows",
                        summary.lines.stream()
                                .map(line -> row("td", ProfileTable.cellsOf(line)))
                                .collect(Collectors.joining("\n")));
        try (InputStream template = requireNonNull(ProfilePage.class.getResourceAsStream("profile.html"))) {
            return PLACEHOLDER
                    .matcher(new String(template.readAllBytes(), UTF_8))
                    .replaceAll(found -> Matcher.quoteReplacement(requireNonNull(values.get(found.group(1)))));
        }
    }

    /** The bytes sent, indexed by sender and then by receiver. */
    private static long[][] traffic(Summary summary, int ranksPerCell) {
        int cells = Math.ceilDiv(summary.ranks, ranksPerCell);
        long[][] bytes = new long[cells][cells];
        for (RankProfile profile : summary.profiles) {
            for (int other = 0; other < summary.ranks; other++) {
                if (other == profile.rank()) {
                    continue;
                }
                bytes[profile.rank() / ranksPerCell][other / ranksPerCell] += profile.bytesTo()[other];
                bytes[other / ranksPerCell][profile.rank() / ranksPerCell] += profile.bytesFrom()[other];
            }
        }
        return bytes;
    }

    private static String row(String tag, List<String> cells) {
        return cells.stream()
                .map(cell -> "<" + tag + ">" + escaped(cell) + "</" + tag + ">")
                .collect(Collectors.joining("", "<tr>", "</tr>"));
    }

    private static String escaped(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }
}
