package dev.oriel.bench;

import com.google.gson.GsonBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The files that a run writes, on rank 0. */
final class Report {
    @Option(names = "--csv", paramLabel = "FILE", description = "Write the results as CSV, row by row.")
    private @Nullable Path csv;

    @Option(names = "--json", paramLabel = "FILE", description = "Write the results as JSON.")
    private @Nullable Path json;

    @Option(names = "--chart", paramLabel = "FILE", description = "Draw the results as a PNG picture.")
    private @Nullable Path chart;

    private final List<Result> results = new ArrayList<>();
    private final List<Map<String, @Nullable Object>> rows = new ArrayList<>();

    /** Empties the files now, so that a bad path fails before the run. */
    void begin() {
        Stream.of(csv, json, chart).filter(Objects::nonNull).forEach(file -> write(file, ""));
    }

    void add(Result result) {
        add(result.fields());
        results.add(result);
    }

    void add(Benchmark benchmark, Ramp ramp) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("case", benchmark.name());
        fields.put("ramp_ns", ramp.rampNanos());
        fields.put("first_ns", Math.round(ramp.firstNanos()));
        fields.put("final_ns", Result.rounded(ramp.finalNanos()));
        add(fields);
        if (chart != null) {
            Picture.write(List.of(ResultCharts.of(benchmark, ramp)), chart);
        }
    }

    private void add(Map<String, @Nullable Object> fields) {
        if (csv != null) {
            // No field holds a comma or a quote.
            String header = rows.isEmpty() ? String.join(",", fields.keySet()) + "\n" : "";
            String row = fields.values().stream()
                    .map(value -> Objects.toString(value, ""))
                    .collect(Collectors.joining(","));
            write(csv, header + row + "\n", StandardOpenOption.APPEND);
        }
        rows.add(fields);
    }

    void finish(boolean polluted) {
        if (json != null) {
            Map<String, Object> run = new LinkedHashMap<>();
            run.put("java", Runtime.version().toString());
            run.put("kernel", System.getProperty("os.version"));
            run.put("architecture", System.getProperty("os.arch"));
            run.put("polluted", polluted);
            run.put("results", rows);
            write(
                    json,
                    new GsonBuilder()
                                    .setPrettyPrinting()
                                    .serializeNulls()
                                    .create()
                                    .toJson(run) + "\n");
        }
        if (chart != null && !results.isEmpty()) {
            Picture.write(ResultCharts.of(results), chart);
        }
    }

    private static void write(Path file, String text, StandardOpenOption... options) {
        try {
            Files.writeString(file, text, options);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "cannot write %s (%s)".formatted(file, e.getClass().getSimpleName()), e);
        }
    }
}
