package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Oriel;
import dev.oriel.OrielException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ProcessJobTest {
    /** With both variables, even the question which launcher started the process fails. */
    @Test
    void aMalformedVariableOfTheLauncherGivesAnExceptionOfTheApi() throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        ProcessBuilder builder =
                new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), Joins.class.getName());
        builder.environment().putAll(Map.of("PMI_FD", "five", "PMIX_NAMESPACE", "job"));
        Process rank = builder.start();
        try {
            assertTrue(rank.waitFor(60, TimeUnit.SECONDS));
            assertEquals(
                    "the launcher set PMI_FD to 'five'; expected a number",
                    rank.inputReader().readLine());
        } finally {
            rank.destroyForcibly();
        }
    }

    static final class Joins {
        private Joins() {}

        static void main() {
            try {
                Oriel.join().close();
            } catch (OrielException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
