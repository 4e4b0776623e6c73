package dev.oriel.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Oriel;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Request;
import dev.oriel.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class FlightEventsTest {
    @Tag("slow")
    @Test
    @Timeout(60)
    void longWaitsConnectionsAndFailuresAreRecorded(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("job.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            assertThrows(
                    IllegalStateException.class,
                    () -> Oriel.runLocal(2, Settings.defaults(), world -> {
                        if (world.rank() == 0) {
                            Request never = world.receiveAsync(1, 0, MemorySegment.NULL);
                            assertThrows(OrielTimeoutException.class, () -> never.await(Duration.ofSeconds(1)));
                        }
                        world.barrier();
                        if (world.rank() == 1) {
                            throw new IllegalStateException("this ends the rank");
                        }
                        while (world.failedRanks().length == 0) {
                            LockSupport.parkNanos(1_000_000);
                        }
                    }));
            recording.dump(file);
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        assertEquals("SHARED_MEMORY", firstOfRankZero(events, "Connection").getString("route"));
        assertEquals(1, firstOfRankZero(events, "RankFailure").getInt("peer"));
        assertTrue(firstOfRankZero(events, "LongWait").getDuration("waited").toMillis() >= 20);
    }

    private static RecordedEvent firstOfRankZero(List<RecordedEvent> events, String name) {
        return events.stream()
                .filter(event ->
                        event.getEventType().getName().equals("dev.oriel." + name) && event.getInt("rank") == 0)
                .findFirst()
                .orElseThrow();
    }
}
