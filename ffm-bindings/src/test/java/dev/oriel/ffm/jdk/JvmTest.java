package dev.oriel.ffm.jdk;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JvmTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000 | optimises
            -XX:-UseCountedLoopSafepoints -XX:LoopStripMiningIter=0 | optimises lacksSafepoints
            -XX:+UseG1GC -XX:TieredStopAtLevel=1 | ''
            -XX:+UseG1GC -Xint -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0 | debugged
            -XX:+UseSerialGC --limit-modules java.base | optimises
            """)
    void theReadingsFollowTheFlags(String flags, String expected) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(flags.split(" ", -1)));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Readings.class.getName()));
        Process java = new ProcessBuilder(command).redirectErrorStream(true).start();
        try {
            assertTrue(java.waitFor(60, TimeUnit.SECONDS));
            assertEquals(expected, java.inputReader().readAllAsString().strip());
        } finally {
            java.destroyForcibly();
        }
    }

    static final class Readings {
        private Readings() {}

        static void main() throws IOException {
            System.out.print(Jvm.isDebugged() ? " debugged" : "");
            System.out.print(Jvm.hasOptimisingCompiler() ? " optimises" : "");
            System.out.println(Jvm.lacksLoopSafepoints() ? " lacksSafepoints" : "");
        }
    }
}
