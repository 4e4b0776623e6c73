package dev.oriel.conformance.failure;

import static dev.oriel.conformance.Checks.eventually;

import dev.oriel.Settings;
import dev.oriel.transport.Link;
import java.io.File;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class TcpCallTest {
    @Test
    void aCallersOwnPauseIsNotHeldAgainstTheRankThatItCalls() throws InterruptedException {
        try (TcpPair pair = new TcpPair(Settings.fromEnvironment().with("connect-timeout", "300ms"))) {
            Link link = pair.ends.getFirst().connect(1);
            Thread.sleep(400);
            pair.tick();
            eventually(() -> {
                pair.poll();
                return link.isConnected();
            });
        }
    }

    @Test
    void ranksThatNeverSleepStillFreeTheirClosedSockets() {
        try (TcpPair pair = new TcpPair(Settings.fromEnvironment())) {
            Link caller = pair.ends.getFirst().connect(1);
            eventually(() -> {
                pair.poll();
                return caller.isConnected();
            });
            int connected = descriptors();
            caller.close();
            pair.ends.getLast().connect(0).close();
            eventually(() -> {
                pair.poll();
                pair.tick();
                return descriptors() <= connected - 2;
            });
        }
    }

    private static int descriptors() {
        return new File("/proc/self/fd").list().length;
    }
}
