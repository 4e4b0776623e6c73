package dev.oriel.conformance.failure;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.conformance.Command;
import dev.oriel.conformance.Command.Result;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code stopRequested} rests on {@code sun.misc.Signal}, which a JDK may change or leave out. */
@Tag("slow")
class StopSignalTest {
    @Test
    void theSignalIsRecordedDuringAJobAndEndsTheProcessAfterIt() {
        Result run = Command.java(SignalsItself.class.getName()).run();
        assertEquals(List.of("the job was asked to stop"), run.out(), run.err());
        assertEquals(128 + 15, run.status());
    }

    @Test
    void withoutTheModuleOnlyThatCallFails() {
        Result run = Command.java(SignalsItself.class.getName())
                .with("JDK_JAVA_OPTIONS", "--limit-modules=java.base,jdk.jfr,jdk.management,jdk.net")
                .run();
        assertEquals(0, run.status(), run.err());
        assertTrue(run.out().getFirst().startsWith("2 ranks: stopRequested cannot handle SIGTERM"), run.toString());
    }

    static final class SignalsItself {
        private SignalsItself() {}

        public static void main(String[] args) throws InterruptedException {
            long[] ranks = {0};
            try {
                Oriel.runLocal(2, world -> {
                    ranks[0] = world.allReduce(1, Op.SUM);
                    if (!world.stopRequested() && world.rank() == 0) {
                        sendSigterm();
                    }
                    while (!world.stopRequested()) {
                        LockSupport.parkNanos(1_000_000);
                    }
                });
            } catch (UnsupportedOperationException e) {
                System.out.println(ranks[0] + " ranks: " + e.getMessage());
                return;
            }
            System.out.println("the job was asked to stop");
            sendSigterm();
            Thread.sleep(Long.MAX_VALUE);
        }

        private static void sendSigterm() {
            Command.signal("TERM", ProcessHandle.current().pid());
        }
    }
}
