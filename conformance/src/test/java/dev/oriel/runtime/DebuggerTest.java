package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.conformance.Command;
import dev.oriel.ffm.jdk.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Under a debugger the failure timeout is off, since a rank at a breakpoint is silent and idle. */
class DebuggerTest {
    private static final String AGENT =
            "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";

    @Test
    void aDebuggerIsNoticedHoweverItWasAskedFor(@TempDir Path folder) throws IOException {
        assertEquals(List.of("true"), probe(AGENT, "-Dpadding=" + "x".repeat(5000)));
        assertEquals(List.of("true"), probe("@" + Files.writeString(folder.resolve("flags"), AGENT)));
        assertEquals(List.of("false"), probe("-Dmention=" + AGENT));
    }

    private static List<String> probe(String... flags) {
        return Command.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString())
                .arguments(flags)
                .arguments("-cp", System.getProperty("java.class.path"), Probe.class.getName())
                .run()
                .out();
    }

    static final class Probe {
        private Probe() {}

        static void main() throws IOException {
            System.out.println(Jvm.isDebugged());
        }
    }
}
