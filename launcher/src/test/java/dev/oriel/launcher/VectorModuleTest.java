package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each test starts a JVM, since this one has the module from the start. */
class VectorModuleTest {
    @TempDir
    Path folder;

    @Test
    void thisJdkStillLoadsTheModuleAndPrintsNoWarning() throws Exception {
        assertEquals("sum 7, vectors true\n", outputOfARank(List.of(VectorModule.JVM_FLAG)));
    }

    @Test
    void aRankRunsWithoutTheModuleIfTheJdkRefusesTheCall() throws Exception {
        assertEquals("sum 7, vectors false\n", outputOfARank(List.of()));
    }

    record Reduces() {
        static void main() {
            long[] sum = new long[1];
            try (Communicator world = Oriel.join()) {
                world.allReduce(
                        MemorySegment.ofArray(new long[] {7}),
                        MemorySegment.ofArray(sum),
                        ValueLayout.JAVA_LONG,
                        Op.SUM);
            }
            System.out.println("sum " + sum[0] + ", vectors " + hasVectors());
        }

        private static boolean hasVectors() {
            try {
                return Class.forName("jdk.incubator.vector.LongVector")
                                .getField("SPECIES_PREFERRED")
                                .get(null)
                        != null;
            } catch (ReflectiveOperationException absent) {
                return false;
            }
        }
    }

    private String outputOfARank(List<String> flags) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(RankJvm.java(), "--enable-native-access=ALL-UNNAMED"));
        command.addAll(flags);
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(RankMain.class.getName(), Reduces.class.getName()));
        Path output = folder.resolve("output");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        // The JVM would print that it has picked these up.
        builder.environment().keySet().removeAll(RankJvm.FLAG_VARIABLES);
        Process rank = builder.start();
        try {
            assertTrue(rank.waitFor(Duration.ofSeconds(60)), "the rank hangs");
        } finally {
            rank.destroyForcibly();
        }
        return Files.readString(output);
    }
}
