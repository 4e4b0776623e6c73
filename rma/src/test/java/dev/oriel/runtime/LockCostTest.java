package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Window;
import dev.oriel.progress.Engine;
import java.io.IOException;
import java.nio.file.Path;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Counts, by the flight recorder, the requests that a lock's target reads while all other ranks wait for it. */
class LockCostTest {
    private static final int RANKS = 32;
    private static final int POLLS = 100;

    @Tag("slow")
    @Test
    void aPollCostsTheSameHoweverManyWait(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("polls.jfr");
        Simulation simulation = new Simulation(1, RANKS);
        simulation.separateHosts();
        try (Recording recording = new Recording()) {
            recording.enable("jdk.MethodTiming").with("filter", "dev.oriel.window.lock.LockQueue::requestOf");
            recording.setDestination(file);
            simulation.run(world -> {
                try (Window window = world.allocate(8)) {
                    if (world.rank() == 0) {
                        try (var _ = window.lockExclusive(0)) {
                            world.barrier();
                            simulation.threads.park(Simulation.TIMEOUT_NANOS / 10);
                            pollDuring(recording, simulation.engineOf(0));
                        }
                    } else {
                        world.barrier();
                        try (var _ = window.lockExclusive(0)) {
                            window.flush(0);
                        }
                    }
                    world.barrier();
                }
            });
        }
        long reads = RecordingFile.readAllEvents(file).stream()
                .mapToLong(event -> event.getLong("invocations"))
                .max()
                .orElseThrow();
        assertTrue(reads >= POLLS && reads <= 4 * POLLS, reads + " requests were read in " + POLLS + " polls");
    }

    private static void pollDuring(Recording recording, Engine engine) {
        recording.start();
        for (int poll = 0; poll < POLLS; poll++) {
            engine.runLocked(engine::poll);
        }
        recording.stop();
    }
}
