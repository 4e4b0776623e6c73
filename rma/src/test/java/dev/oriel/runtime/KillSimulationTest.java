package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class KillSimulationTest {
    private static final long FIRST_SEED = Long.getLong("simulation.first", 1);
    private static final long SEEDS = Long.getLong("simulation.seeds", 1000);

    @Test
    void survivorsNeverHangDisagreeOrLoseAConfirmedOperation() {
        long withDeaths = LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
                .mapToObj(KillScenario::run)
                .filter(history -> !history.startsWith("{}"))
                .count();
        System.out.printf("%d seeds passed; ranks died in %d of them%n", SEEDS, withDeaths);
        assertTrue(SEEDS < 100 || withDeaths > SEEDS * 9 / 10, "too few seeds killed anyone");
    }

    @Test
    void aSeedReplays() {
        for (long seed = 1; seed <= 20; seed++) {
            assertEquals(KillScenario.run(seed), KillScenario.run(seed));
        }
    }
}
