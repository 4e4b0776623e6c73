package dev.oriel.bench.compare;

import static dev.oriel.bench.compare.MarkdownTable.NONE;
import static dev.oriel.bench.compare.MarkdownTable.twoPlaces;

import dev.oriel.bench.Units;
import java.awt.BasicStroke;
import java.awt.Color;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.CategoryAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.plot.PlotOrientation;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.renderer.category.BarRenderer;
import org.jfree.chart.renderer.category.StandardBarPainter;
import org.jfree.data.category.DefaultCategoryDataset;

/**
 * The outcome on one transport, as a table and as a chart.
 *
 * @param field the contestants, Oriel first
 */
record Standings(Transport transport, List<Contestant> field, List<Case> cases, Scores scores) {
    /** Narrows this to some of its cases, and to those who run them. */
    Standings only(Predicate<Case> wanted) {
        List<Case> some = cases.stream().filter(wanted).toList();
        return new Standings(
                transport,
                field.stream()
                        .filter(each -> each.isOriel() || some.stream().anyMatch(each.runs()))
                        .toList(),
                some,
                scores);
    }

    List<Contestant> peers() {
        return field.subList(1, field.size());
    }

    Optional<Double> orielNanos(Case benchmark) {
        return scores.nanos(field.getFirst(), benchmark);
    }

    Optional<Double> fastestPeerNanos(Case benchmark) {
        return peers().stream()
                .flatMap(peer -> scores.nanos(peer, benchmark).stream())
                .min(Double::compare);
    }

    /** Oriel's time over the fastest peer's. */
    Optional<Double> ratio(Case benchmark) {
        return orielNanos(benchmark).flatMap(own -> fastestPeerNanos(benchmark).map(peer -> own / peer));
    }

    /** The geometric mean of the ratios of some cases. It is NaN if none has a ratio. */
    double meanRatio(Predicate<Case> wanted) {
        return Math.exp(cases.stream()
                .filter(wanted)
                .flatMap(each -> ratio(each).stream())
                .mapToDouble(Math::log)
                .average()
                .orElse(Double.NaN));
    }

    String markdown() {
        return markdown(title());
    }

    String markdown(String title) {
        List<List<String>> rows = new ArrayList<>();
        List<String> header = new ArrayList<>(List.of("Case"));
        field.forEach(contestant -> header.add(contestant.name()));
        header.addAll(isIrregular() ? List.of("Ratio", "Result", "Target", "Met") : List.of("Ratio", "Result"));
        rows.add(header);
        cases.forEach(each -> rows.add(row(each)));
        return "### " + title + "\n\n" + MarkdownTable.of(rows) + mean() + scores.notes(field, cases);
    }

    private boolean isIrregular() {
        return section() == Section.IRREGULAR;
    }

    private Section section() {
        List<Section> all = cases.stream().map(Case::section).distinct().toList();
        return all.size() == 1 ? all.getFirst() : Section.REGULAR;
    }

    private String title() {
        return transport.title() + section().afterTitle;
    }

    private String mean() {
        return section() == Section.MPI
                ? mean("these", Case.select(List.of(Section.MPI.words)), transport.targetOfThePackage())
                : mean("the first twelve", Case.TWELVE, transport.targetOfTheTwelve());
    }

    private String mean(String which, List<Case> some, double target) {
        return some.stream().anyMatch(each -> ratio(each).isEmpty())
                ? ""
                : "\nThe geometric mean of %s ratios is %s, with a target of %s.\n"
                        .formatted(which, twoPlaces(meanRatio(some::contains)), twoPlaces(target));
    }

    JFreeChart chart() {
        DefaultCategoryDataset ratios = new DefaultCategoryDataset();
        cases.forEach(each -> ratios.addValue(ratio(each).orElse(null), "Oriel", each.name()));
        BarRenderer bars = new BarRenderer();
        bars.setBarPainter(new StandardBarPainter());
        bars.setShadowVisible(false);
        bars.setSeriesPaint(0, new Color(0x4C78A8));
        NumberAxis axis = new NumberAxis("time, as a share of the fastest peer's (less is better)");
        CategoryPlot plot = new CategoryPlot(ratios, new CategoryAxis(), axis, bars);
        plot.setOrientation(PlotOrientation.HORIZONTAL);
        plot.addRangeMarker(new ValueMarker(1, Color.BLACK, new BasicStroke(1)));
        return new JFreeChart(title(), plot);
    }

    private List<String> row(Case benchmark) {
        List<String> cells = new ArrayList<>(List.of("`" + benchmark.name() + "`"));
        field.forEach(contestant ->
                cells.add(scores.nanos(contestant, benchmark).map(Units::time).orElse(NONE)));
        Optional<Double> ratio = ratio(benchmark);
        cells.add(ratio.map(MarkdownTable::twoPlaces).orElse(NONE));
        cells.add(ratio.map(found -> Outcome.of(found).markdown()).orElse(NONE));
        if (isIrregular()) {
            double target = benchmark.target(transport);
            cells.add(Double.isNaN(target) ? NONE : twoPlaces(target));
            cells.add(ratio.map(found -> found <= target ? "yes" : "**no**").orElse(NONE));
        }
        return cells;
    }
}
