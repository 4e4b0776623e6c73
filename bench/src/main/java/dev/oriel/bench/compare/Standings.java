package dev.oriel.bench.compare;

import dev.oriel.bench.Units;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Rectangle;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.CategoryAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.plot.DatasetRenderingOrder;
import org.jfree.chart.plot.PlotOrientation;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.renderer.category.BarRenderer;
import org.jfree.chart.renderer.category.LineAndShapeRenderer;
import org.jfree.chart.renderer.category.StandardBarPainter;
import org.jfree.data.category.DefaultCategoryDataset;

/**
 * The outcome on one transport, as a table and as a chart.
 *
 * @param field the contestants, Oriel first
 */
record Standings(Transport transport, List<Contestant> field, List<Case> cases, Scores scores) {
    private static final String NONE = "-";

    String markdown() {
        List<List<String>> rows = new ArrayList<>();
        List<String> header = new ArrayList<>(List.of("Case"));
        field.forEach(contestant -> header.add(contestant.name()));
        header.addAll(List.of("Ratio", "Range", "Target", "Met"));
        rows.add(header);
        cases.forEach(each -> rows.add(row(each)));
        String notes =
                scores.notes(transport).stream().map(note -> "- " + note + "\n").collect(Collectors.joining());
        return "### " + transport.title() + "\n\n" + align(rows) + (notes.isEmpty() ? "" : "\n" + notes);
    }

    JFreeChart chart() {
        DefaultCategoryDataset ratios = new DefaultCategoryDataset();
        DefaultCategoryDataset targets = new DefaultCategoryDataset();
        for (Case each : cases) {
            ratios.addValue(scores.ratio(field, each).map(Scores.Ratio::median).orElse(null), "Oriel", each.name());
            targets.addValue(each.target(transport), "target", each.name());
        }
        BarRenderer bars = new BarRenderer();
        bars.setBarPainter(new StandardBarPainter());
        bars.setShadowVisible(false);
        bars.setSeriesPaint(0, new Color(0x4C78A8));
        LineAndShapeRenderer marks = new LineAndShapeRenderer(false, true);
        marks.setSeriesPaint(0, new Color(0xE45756));
        marks.setSeriesShape(0, new Rectangle(-1, -7, 3, 14));
        NumberAxis axis = new NumberAxis("time, as a share of the fastest MPI's (less is better)");
        CategoryPlot plot = new CategoryPlot(ratios, new CategoryAxis(), axis, bars);
        plot.setOrientation(PlotOrientation.HORIZONTAL);
        plot.setDataset(1, targets);
        plot.setRenderer(1, marks);
        plot.setDatasetRenderingOrder(DatasetRenderingOrder.FORWARD);
        plot.addRangeMarker(new ValueMarker(1, Color.BLACK, new BasicStroke(1)));
        return new JFreeChart(transport.title(), plot);
    }

    private List<String> row(Case benchmark) {
        List<String> cells = new ArrayList<>(List.of("`" + benchmark.name() + "`"));
        field.forEach(contestant ->
                cells.add(scores.nanos(contestant, benchmark).map(Units::time).orElse(NONE)));
        Optional<Scores.Ratio> ratio = scores.ratio(field, benchmark);
        double target = benchmark.target(transport);
        cells.add(ratio.map(found -> twoPlaces(found.median())).orElse(NONE));
        cells.add(ratio.map(found -> twoPlaces(found.least()) + "-" + twoPlaces(found.most()))
                .orElse(NONE));
        cells.add(twoPlaces(target));
        cells.add(
                ratio.map(found -> found.median() <= target ? "yes" : "**no**").orElse(NONE));
        return cells;
    }

    private static String twoPlaces(double value) {
        return String.format(Locale.ROOT, "%.2f", value);
    }

    /** Pads the cells, so that the table also reads well on a terminal. */
    private static String align(List<List<String>> rows) {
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
