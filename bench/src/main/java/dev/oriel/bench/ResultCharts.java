package dev.oriel.bench;

import java.text.NumberFormat;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.CategoryAxis;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.plot.PlotOrientation;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.category.LineAndShapeRenderer;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.category.DefaultCategoryDataset;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/** Charts a run: latency by size, bandwidth by size, and the cases of one size. */
final class ResultCharts {
    private ResultCharts() {}

    static List<JFreeChart> of(List<Result> results) {
        List<Result> latencies = new ArrayList<>();
        List<Result> bandwidths = new ArrayList<>();
        List<Result> fixed = new ArrayList<>();
        for (Result result : results) {
            Benchmark benchmark = result.benchmark();
            (!benchmark.isSweep() ? fixed : benchmark.has(Benchmark.Trait.BURST) ? bandwidths : latencies).add(result);
        }
        List<JFreeChart> charts = new ArrayList<>();
        if (!latencies.isEmpty()) {
            charts.add(bySize(
                    "Latency",
                    "median, ns",
                    latencies,
                    result -> result.timing().medianNanos()));
        }
        if (!bandwidths.isEmpty()) {
            charts.add(bySize("Bandwidth", "MB/s", bandwidths, Result::megabytesPerSecond));
        }
        if (!fixed.isEmpty()) {
            charts.add(byCase(fixed));
        }
        return charts;
    }

    static JFreeChart of(Benchmark benchmark, Ramp ramp) {
        XYSeries line = new XYSeries(benchmark.name());
        ramp.slots().forEach(slot -> line.add(slot.startNanos() / 1e9, slot.nanos()));
        return new JFreeChart(
                "From a cold start",
                new XYPlot(
                        new XYSeriesCollection(line),
                        new NumberAxis("seconds"),
                        logAxis("mean, ns", 10),
                        new XYLineAndShapeRenderer()));
    }

    private static JFreeChart bySize(String title, String unit, List<Result> results, ToDoubleFunction<Result> figure) {
        Map<String, XYSeries> lines = new LinkedHashMap<>();
        for (Result result : results) {
            lines.computeIfAbsent(result.benchmark().name(), XYSeries::new)
                    .add((double) result.bytes(), figure.applyAsDouble(result));
        }
        XYSeriesCollection data = new XYSeriesCollection();
        lines.values().forEach(data::addSeries);
        return new JFreeChart(
                title, new XYPlot(data, logAxis("bytes", 2), logAxis(unit, 10), new XYLineAndShapeRenderer()));
    }

    private static JFreeChart byCase(List<Result> results) {
        DefaultCategoryDataset data = new DefaultCategoryDataset();
        for (Result result : results) {
            data.addValue(
                    result.timing().medianNanos(), "median", result.benchmark().name());
            data.addValue(
                    result.timing().p99Nanos(),
                    "99th percentile",
                    result.benchmark().name());
        }
        CategoryPlot plot =
                new CategoryPlot(data, new CategoryAxis(), logAxis("ns", 10), new LineAndShapeRenderer(false, true));
        plot.setOrientation(PlotOrientation.HORIZONTAL);
        plot.setDomainGridlinesVisible(true);
        return new JFreeChart("Time per operation", plot);
    }

    private static LogAxis logAxis(String label, int base) {
        LogAxis axis = new LogAxis(label);
        axis.setBase(base);
        axis.setStandardTickUnits(NumberAxis.createIntegerTickUnits());
        axis.setNumberFormatOverride(NumberFormat.getNumberInstance(Locale.ROOT));
        return axis;
    }
}
