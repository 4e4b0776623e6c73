package dev.oriel.launcher;

import dev.oriel.settings.Syntax;
import dev.oriel.tools.StatusPage;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Shows the ranks on this host, from the pages that they keep in shared memory. */
@Command(name = "top", description = "Shows each rank on this host: its traffic, its epochs, what it is waiting for.")
final class TopCommand implements Callable<Integer> {
    private static final String CLEAR_SCREEN = "\033[H\033[2J";

    @Option(
            names = {"-d", "--delay"},
            paramLabel = "TIME",
            defaultValue = "1s",
            description = "The time over which rates are taken (default: 1s).")
    private String delay = "";

    @Option(names = "--once", description = "Prints one table, as it does into a pipe.")
    private boolean once;

    @Override
    @SuppressWarnings("SystemConsoleNull") // JDK 25 has a console only on a terminal again.
    public Integer call() throws InterruptedException {
        Duration interval;
        try {
            interval = Syntax.duration(delay);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("--delay is '" + delay + "': " + e.getMessage(), e);
        }
        boolean refreshes = !once && System.console() != null;
        Duration watch = interval.plusSeconds(1);
        List<StatusPage> before = StatusPage.readAll(watch);
        do {
            Thread.sleep(before.isEmpty() && !refreshes ? Duration.ZERO : interval);
            List<StatusPage> now = StatusPage.readAll(watch);
            System.out.print(
                    (refreshes ? CLEAR_SCREEN : "") + TopTable.render(before, now, System.currentTimeMillis()));
            System.out.flush();
            before = now;
        } while (refreshes);
        return 0;
    }
}
