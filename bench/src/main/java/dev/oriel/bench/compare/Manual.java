package dev.oriel.bench.compare;

import static dev.oriel.bench.compare.MarkdownTable.NONE;

import dev.oriel.bench.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Writes a comparison into the README and docs/performance.md, between the marks that each has for it. */
record Manual(Path root, Section section, List<Standings> standings) {
    private static final String END = "<!-- to here -->";

    private static final List<Map.Entry<String, String>> HEADLINES = List.of(
            Map.entry("put8", "Put 8 bytes, flush"),
            Map.entry("fadd", "Fetch and add"),
            Map.entry("fenceput", "Put 8 bytes, fence"),
            Map.entry("put1m", "Put 1 MiB, flush"));

    private static final List<Map.Entry<String, String>> IRREGULAR_HEADLINES = List.of(
            Map.entry("halo8k", "Read a halo of 8,000 doubles"),
            Map.entry("haloadd8k", "Add into that halo"),
            Map.entry("conveyor64k", "Convey 65,536 updates"),
            Map.entry("indexed8k", "Get 8,000 doubles by an indexed type"));

    private static final List<Map.Entry<String, String>> MPI_HEADLINES = List.of(
            Map.entry("array8", "Round trip of one double"),
            Map.entry("array1m", "Round trip of a 1 MiB array"),
            Map.entry("sum1m", "`allReduce` of a 1 MiB array"));

    /** @param method how the run was made, as a sentence */
    void update(String method, String tables, String coldSummary, Path picture) throws IOException {
        String summary = switch (section) {
            case REGULAR ->
                "Two ranks on %s, beside the fastest of Open MPI and MPICH in the same run:\n\n%s"
                                .formatted(machine(), headlines(HEADLINES, "Fastest MPI"))
                        + "\nOver all the benchmarks of each kind, Oriel is:\n\n" + byKind() + coldSummary;
            case IRREGULAR ->
                "Irregular access on %s. The peer is PETSc for a halo, and otherwise C on the fastest MPI:\n\n%s"
                        .formatted(machine(), headlines(IRREGULAR_HEADLINES, "Peer"));
            case MPI ->
                "One such program on %s, beside the faster of those two libraries:\n\n%s"
                        .formatted(machine(), headlines(MPI_HEADLINES, "Peer"));
        };
        replaceMarked(
                root.resolve("docs/performance.md"),
                section.mark(),
                "Measured on %s, with Java %s.\n%s\n\n%s".formatted(machine(), Runtime.version(), method, tables));
        replaceMarked(root.resolve("README.md"), section.mark(), summary);
        if (section == Section.REGULAR) {
            Files.copy(picture, root.resolve("docs/performance.png"), StandardCopyOption.REPLACE_EXISTING);
        }
    }

    private String headlines(List<Map.Entry<String, String>> headlines, String peer) {
        List<List<String>> rows = new ArrayList<>();
        List<String> header = new ArrayList<>(List.of("One step"));
        standings.forEach(each -> header.addAll(List.of(each.transport().title(), peer)));
        rows.add(header);
        for (Map.Entry<String, String> headline : headlines) {
            Case benchmark = Case.named(headline.getKey());
            List<String> row = new ArrayList<>(List.of(headline.getValue()));
            for (Standings each : standings) {
                row.add(each.orielNanos(benchmark).map(Units::time).orElse(NONE));
                row.add(each.fastestPeerNanos(benchmark).map(Units::time).orElse(NONE));
            }
            rows.add(row);
        }
        return MarkdownTable.of(rows);
    }

    private String byKind() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(Stream.concat(
                        Stream.of("Kind of work"),
                        standings.stream().map(each -> each.transport().title()))
                .toList());
        for (Case.Kind kind : EnumSet.complementOf(EnumSet.of(Case.Kind.IRREGULAR, Case.Kind.MPI))) {
            rows.add(Stream.concat(Stream.of(kind.title), standings.stream().map(each -> inWords(each, kind)))
                    .toList());
        }
        return MarkdownTable.of(rows);
    }

    private static String inWords(Standings standings, Case.Kind kind) {
        double ratio = standings.meanRatio(each -> each.kind() == kind);
        return switch (Outcome.of(ratio)) {
            case WIN -> String.format(Locale.ROOT, "%.1f times as fast", 1 / ratio);
            case DRAW -> Double.isNaN(ratio) ? NONE : "about as fast";
            case LOSS -> String.format(Locale.ROOT, "slower by %.0f%%", 100 * (ratio - 1));
        };
    }

    private static void replaceMarked(Path page, String mark, String text) throws IOException {
        String old = Files.readString(page);
        int begin = old.indexOf(mark);
        int end = old.indexOf(END, begin);
        if (begin < 0 || end < 0) {
            throw new IOException(page + " lacks the marks " + mark.strip() + " and " + END);
        }
        Files.writeString(page, old.substring(0, begin) + mark + "\n" + text + "\n" + old.substring(end));
    }

    private static String machine() throws IOException {
        String model = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse(System.getProperty("os.arch"));
        return Runtime.getRuntime().availableProcessors() + " cores of " + model.replaceAll("\\((R|TM)\\)", "");
    }
}
