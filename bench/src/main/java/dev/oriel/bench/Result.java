package dev.oriel.bench;

import dev.oriel.Route;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One row of the output.
 *
 * @param sync null where the case fixes its own, and likewise {@code window}
 * @param floorNanos the median of the same transfer without Oriel, if it was timed
 */
record Result(
        Benchmark benchmark,
        long bytes,
        int ranks,
        Route route,
        @Nullable Sync sync,
        @Nullable WindowKind window,
        Timing timing,
        @Nullable Double floorNanos,
        List<String> remarks) {

    double megabytesPerSecond() {
        return bytes * 1e3 / timing.medianNanos();
    }

    double operationsPerSecond() {
        return 1e9 / timing.medianNanos();
    }

    /** The fields of the CSV and JSON files, in order. */
    Map<String, @Nullable Object> fields() {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("case", benchmark.name());
        fields.put("bytes", bytes);
        fields.put("median_ns", rounded(timing.medianNanos()));
        fields.put("p99_ns", rounded(timing.p99Nanos()));
        fields.put("batch", timing.batch());
        fields.put("samples", timing.samples());
        fields.put("mb_per_s", rounded(megabytesPerSecond()));
        fields.put("ops_per_s", rounded(operationsPerSecond()));
        fields.put("allocated_bytes_per_op", rounded(timing.allocatedBytes()));
        fields.put("floor_ns", floorNanos == null ? null : rounded(floorNanos));
        fields.put("warm", timing.warm());
        fields.put("ranks", ranks);
        fields.put("route", Units.spell(route));
        fields.put("sync", Objects.toString(sync, null));
        fields.put("window", Objects.toString(window, null));
        return fields;
    }

    static BigDecimal rounded(double value) {
        return BigDecimal.valueOf(Math.round(value * 1000), 3);
    }
}
