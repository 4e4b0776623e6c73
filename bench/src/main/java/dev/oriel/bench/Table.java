package dev.oriel.bench;

import java.io.PrintWriter;
import java.util.Locale;

/** Prints results as they come: one table per sweep, and one for each run of fixed-size cases. */
final class Table {
    private static final String ROW = "%-24s %9s %9s %9s %9s %10s %9s %7s";

    private final PrintWriter out;
    private String title = "";
    private boolean anyCold;

    Table(PrintWriter out) {
        this.out = out;
    }

    void print(Result result) {
        Benchmark benchmark = result.benchmark();
        String newTitle = titleOf(result);
        if (!newTitle.equals(title)) {
            title = newTitle;
            out.println();
            out.println(title);
            out.println(ROW.formatted(
                    benchmark.isSweep() ? "size" : "case",
                    "median",
                    "p99",
                    "MB/s",
                    "Mop/s",
                    "alloc B/op",
                    "floor",
                    "/ floor"));
        }
        Timing timing = result.timing();
        Double floor = result.floorNanos();
        anyCold |= !timing.warm();
        out.println(ROW.formatted(
                (benchmark.isSweep() ? Units.size(result.bytes()) : benchmark.name()) + (timing.warm() ? "" : " *"),
                Units.time(timing.medianNanos()),
                Units.time(timing.p99Nanos()),
                Units.number(result.megabytesPerSecond()),
                String.format(Locale.ROOT, "%.3f", result.operationsPerSecond() / 1e6),
                Math.round(timing.allocatedBytes()),
                floor == null ? "-" : Units.time(floor),
                floor == null ? "-" : Units.number(timing.medianNanos() / floor)));
        result.remarks().forEach(remark -> out.println("  " + remark));
        out.flush();
    }

    void print(Benchmark benchmark, Ramp ramp) {
        out.printf("%n%s: %s; from a cold start%n%9s %9s%n", benchmark.name(), benchmark.description(), "from", "mean");
        for (Ramp.Slot slot : ramp.slots()) {
            out.printf(Locale.ROOT, "%7.1f s %9s%n", slot.startNanos() / 1e9, Units.time(slot.nanos()));
        }
        out.printf(
                Locale.ROOT,
                "%nThe first steps took %s each and the last %s. The ramp, until a slot is within twice that, is %.1f s.%n",
                Units.time(ramp.firstNanos()),
                Units.time(ramp.finalNanos()),
                ramp.rampNanos() / 1e9);
        out.flush();
    }

    void finish() {
        out.println();
        out.println("Figures are per operation, and all data arrived intact. The floor is the same transfer without");
        out.println("Oriel: a bare copy on shared memory, a busy-polled socket round trip on TCP.");
        if (anyCold) {
            out.println("* The warm-up ended before the JIT had finished; raise --warmup.");
        }
        out.flush();
    }

    private static String titleOf(Result result) {
        Benchmark benchmark = result.benchmark();
        return (benchmark.isSweep() ? benchmark.name() + ": " + benchmark.description() + "; " : "")
                + result.ranks() + " ranks, route " + Units.spell(result.route())
                + (result.sync() == null ? "" : ", sync " + result.sync())
                + (result.window() == null ? "" : ", window " + result.window());
    }
}
