package dev.oriel.bench.compare;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Decides who runs what, and when.
 *
 * @param regressions empty without a baseline
 */
record Rounds(List<Standings> standings, Map<Transport, Regressions> regressions, Referee referee) {
    /** Runs rounds while there is time for another as long as the last, and returns how many ran. */
    int run(int most, Duration time) throws IOException, InterruptedException {
        long end = System.nanoTime() + time.toNanos();
        int round = 0;
        for (long lastNanos = 0; round < most && (round == 0 || end - System.nanoTime() > lastNanos); ) {
            long start = System.nanoTime();
            round++;
            for (Standings each : standings) {
                for (Program program : Program.values()) {
                    run(round, each, program);
                }
            }
            lastNanos = System.nanoTime() - start;
            System.err.printf(
                    "round %d of %d took %d s%n",
                    round, most, Duration.ofNanos(lastNanos).toSeconds());
        }
        return round;
    }

    private void run(int round, Standings table, Program program) throws IOException, InterruptedException {
        List<Case> cases =
                table.cases().stream().filter(each -> each.program() == program).toList();
        if (cases.isEmpty()) {
            return;
        }
        System.err.printf("round %d, %s, %s%n", round, table.transport(), program.lowerCaseName());
        List<Contestant> order = new ArrayList<>(table.field());
        // The order changes, so that no contestant always runs first or always follows the same one.
        Collections.rotate(order, round - 1);
        // The baseline runs all of a program's cases or none, so that its JIT sees what Oriel's does.
        Regressions beside = regressions.get(table.transport());
        if (beside != null && beside.isUndecided(cases)) {
            order.add(order.indexOf(beside.oriel()) + round % 2, beside.baseline());
        }
        for (Contestant contestant : order) {
            referee.run(contestant, cases, round);
        }
    }
}
