package dev.oriel.conformance;

import static dev.oriel.conformance.Checks.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.OrielException;
import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Part of the suite again, with ranks that are processes, and what only a process can show. */
class ProcessTest {
    /** A waiting rank sleeps until it is woken, so that a lost wake-up is a hang. */
    @Tag("slow")
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selectedForProcesses")
    void theSuitePassesAcrossProcesses(Fabric fabric) throws IOException {
        String classes = String.join(
                ",",
                "window.TransferTest",
                "window.AccumulateTest",
                "window.AtomicityTest",
                "window.PostStartTest",
                "window.LockTest",
                "window.SignalTest",
                "window.ExposedWindowTest",
                "window.DatatypeTest",
                "message.MessageTest",
                "collective.ModelTest",
                "resources.LifetimeTest");
        Launch.on(fabric, 3)
                .jvmFlags("-Ddev.oriel.test.endlessSleep=true")
                .withinSeconds(180)
                .run(SuiteMethods.class, classes);
    }

    @Test
    void aSecondJoinIsRefusedWithTheCure() throws IOException {
        Launch.on(Fabric.SHM, 1).run(JoinsAgain.class);
    }

    record JoinsAgain() implements RankProgram {
        @Override
        public void run(Communicator world) {
            assertMentions(assertThrows(OrielException.class, Oriel::join), "only once", "duplicate()");
        }
    }

    /** Compiled code finds a null by a segmentation fault, whose handler a native library may have replaced. */
    @Tag("slow")
    @Tag(Scale.ESSENTIAL)
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selectedForPairsOfProcesses")
    void theJvmsSignalHandlersStillWork(Fabric fabric) throws IOException {
        Launch.on(fabric, 2).run(CatchesNulls.class);
    }

    record CatchesNulls() implements RankProgram {
        @Override
        public void run(Communicator world) {
            world.allocate(8).free();
            String[] texts = new String[10_000];
            Arrays.fill(texts, 1, texts.length, "x");
            int rounds = Scale.down(500);
            long caught = 0;
            long letters = 0;
            for (int i = 0; i < rounds * texts.length; i++) {
                try {
                    letters += texts[i % texts.length].length();
                } catch (RuntimeException _) {
                    caught++;
                }
            }
            assertEquals(2L * rounds, world.allReduce(caught, Op.SUM));
            assertEquals(9_999L * rounds, letters);
        }
    }
}
