package dev.oriel.launcher;

import dev.oriel.tools.StatusPage;
import dev.oriel.tools.StatusPage.Figure;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lays out two readings of the ranks' pages as one table. */
final class TopTable {
    private static final String ROW = "%7s %9s %7s  %-17s %7s %8s %8s %8s %7s  %-11s %s";

    /** A rank writes its page ten times a second, so an older page than this means that the rank is not running. */
    private static final long STALE_MILLIS = 2000;

    private TopTable() {}

    static String render(List<StatusPage> before, List<StatusPage> now, long nowMillis) {
        if (now.isEmpty()) {
            return "No rank of yours is running on this host.\n";
        }
        Map<List<Long>, StatusPage> earlier = new HashMap<>();
        before.forEach(page -> earlier.put(identity(page), page));
        String header = ROW.formatted(
                "JOB",
                "RANK",
                "PID",
                "LINKS",
                "OPS/s",
                "RMA B/s",
                "FRAGS/s",
                "SENT B/s",
                "PENDING",
                "EPOCHS",
                "WAITING FOR");
        return Stream.concat(
                        Stream.of(header),
                        now.stream().map(page -> row(earlier.getOrDefault(identity(page), page), page, nowMillis)))
                .collect(Collectors.joining("\n", "", "\n"));
    }

    private static String row(StatusPage before, StatusPage now, long nowMillis) {
        long ageMillis = nowMillis - now.get(Figure.MILLIS);
        return ROW.formatted(
                now.get(Figure.JOB),
                now.get(Figure.RANK) + "/" + now.get(Figure.SIZE),
                now.pid(),
                orDash((links(now, "shm", Figure.SHARED_MEMORY_LINKS)
                                + links(now, "rdma", Figure.RDMA_LINKS)
                                + links(now, "tcp", Figure.TCP_LINKS))
                        .strip()),
                rate(before, now, Figure.OPERATIONS, Figure.COUNTED_MILLIS),
                rate(before, now, Figure.OPERATION_BYTES, Figure.COUNTED_MILLIS),
                rate(before, now, Figure.FRAGMENTS_SENT, Figure.MILLIS),
                rate(before, now, Figure.BYTES_SENT, Figure.MILLIS),
                now.get(Figure.UNCONFIRMED_FRAGMENTS),
                orDash(now.epochs()),
                (ageMillis > STALE_MILLIS ? "[suspended for " + ageMillis / 1000 + " s] " : "") + orDash(now.waits()));
    }

    private static String links(StatusPage page, String route, Figure figure) {
        return page.get(figure) == 0 ? "" : route + ":" + page.get(figure) + " ";
    }

    private static String rate(StatusPage before, StatusPage now, Figure figure, Figure clock) {
        long millis = now.get(clock) - before.get(clock);
        double perSecond =
                millis <= 0 ? 0 : Math.max(0, now.get(figure) - before.get(figure)) * 1000.0 / (double) millis;
        int thousands = perSecond < 1000 ? 0 : Math.min(4, (int) Math.log10(perSecond) / 3);
        return thousands == 0
                ? Long.toString(Math.round(perSecond))
                : String.format(
                        Locale.ROOT, "%.1f%c", perSecond / Math.pow(1000, thousands), " kMGT".charAt(thousands));
    }

    /** Any process can make such a page, so nothing in it may reach the terminal as a control code. */
    private static String orDash(String text) {
        return text.isEmpty() ? "-" : text.replaceAll("\\p{Cc}", "?");
    }

    private static List<Long> identity(StatusPage page) {
        return List.of(page.pid(), page.get(Figure.JOB), page.get(Figure.RANK));
    }
}
