package dev.oriel.launcher;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Oriel;
import dev.oriel.Settings;
import dev.oriel.Window;
import dev.oriel.tools.StatusPage;
import dev.oriel.tools.StatusPage.Figure;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class TopTest {
    @Test
    @Timeout(60)
    void showsRoutesEpochsRatesAndWhatARankWaitsFor() {
        Oriel.runLocal(2, Settings.defaults().with("transport", "tcp"), world -> {
            try (Window window = world.allocate(8);
                    var _ = window.lockAll()) {
                if (world.rank() == 1) {
                    window.awaitSignal(0, 1, 0);
                    return;
                }
                List<StatusPage> before =
                        pagesOnce(pages -> pages.get(1).waits().contains("a signal")
                                && pages.get(0).get(Figure.COUNTED_MILLIS) > 0);
                window.put(1, 0, JAVA_LONG, 7);
                List<StatusPage> after = pagesOnce(pages -> pages.get(0).get(Figure.OPERATIONS) == 1);
                List<String> rows = TopTable.render(before, after, after.get(0).get(Figure.MILLIS) + 60_000)
                        .lines()
                        .toList();
                window.signal(1, 0);

                assertTrue(
                        rows.get(1).matches(".* 0/2 .* tcp:1 +[\\d.]+ .* 1  lock +\\[suspended for 60 s] -"),
                        rows.get(1));
                assertTrue(rows.get(2).matches(".* 1/2 .* tcp:1 .* lock .*a signal \\(rank 0\\), \\d+ s"), rows.get(2));
            }
        });
    }

    @Test
    void saysSoWhenNothingRuns() {
        assertTrue(TopTable.render(List.of(), List.of(), 0).startsWith("No rank"));
    }

    private static List<StatusPage> pagesOnce(Predicate<List<StatusPage>> ready) {
        while (!Thread.currentThread().isInterrupted()) {
            List<StatusPage> ours = StatusPage.readAll(Duration.ofMinutes(1)).stream()
                    .filter(page -> page.pid() == ProcessHandle.current().pid())
                    .toList();
            if (ours.size() == 2 && ready.test(ours)) {
                return ours;
            }
            LockSupport.parkNanos(20_000_000);
        }
        throw new AssertionError("the pages never showed it");
    }
}
