package dev.oriel.conformance.check;

import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.OrielException;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.RankProgram;

/** Jobs under {@code --check}. */
final class Checked {
    private Checked() {}

    static void assertClean(Fabric fabric, int ranks, RankProgram program) {
        Job.on(fabric, ranks).with("check", "true").run(program);
    }

    /** Asserts that a job fails, and returns why. */
    static OrielException finding(Fabric fabric, int ranks, RankProgram program) {
        return assertThrows(OrielException.class, () -> assertClean(fabric, ranks, program));
    }

    /** Names the line after the caller's, as a report does. */
    static String nextLine() {
        StackTraceElement caller = new Throwable().getStackTrace()[1];
        return caller.getFileName() + ":" + (caller.getLineNumber() + 1);
    }
}
