package dev.oriel.bench;

import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.Rectangle;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;

/** Writes charts, one above the other, as a PNG file. */
public final class Picture {
    private static final int WIDTH = 1000;
    private static final int CHART_HEIGHT = 480;

    private Picture() {}

    /** The JVM must be headless or have a display. */
    public static void write(List<JFreeChart> charts, Path file) {
        BufferedImage image = new BufferedImage(WIDTH, CHART_HEIGHT * charts.size(), BufferedImage.TYPE_INT_RGB);
        Graphics2D graphics = image.createGraphics();
        for (int i = 0; i < charts.size(); i++) {
            charts.get(i).setBackgroundPaint(Color.WHITE);
            charts.get(i).draw(graphics, new Rectangle(0, i * CHART_HEIGHT, WIDTH, CHART_HEIGHT));
        }
        graphics.dispose();
        try {
            Files.write(file, ChartUtils.encodeAsPNG(image));
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write " + file, e);
        }
    }
}
