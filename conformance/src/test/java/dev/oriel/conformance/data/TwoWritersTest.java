package dev.oriel.conformance.data;

import static dev.oriel.conformance.data.Cells.assertAllRefuse;
import static dev.oriel.conformance.data.NpyFileTest.namesIn;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.conformance.Checks;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A save replaces only a save that its job has seen. {@code FolderWriterTest} has the races between file operations. */
class TwoWritersTest {
    @TempDir
    Path folder;

    @OnEveryTransport(ranks = 3)
    void aJobDoesNotReplaceASaveThatItHasNotSeen(Communicator world) throws IOException {
        try (Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
            for (long step : new long[] {25, 26}) {
                if (world.rank() == 0) {
                    saveAsAnotherJob(folder, step);
                }
                world.barrier();
                List<String> before = namesIn(folder);
                for (int attempt = 0; attempt < 2; attempt++) {
                    assertAllRefuse(
                            world,
                            UncheckedIOException.class,
                            () -> Parts.save(checkpoint, world, 1),
                            "another job",
                            "step " + step,
                            "a folder of its own");
                }
                assertEquals(before, namesIn(folder));
                assertEquals(step, Parts.restore(checkpoint, world, 1));
                Parts.save(checkpoint, world, 1);
            }
        }
    }

    @Tag("slow")
    @OnEveryTransport(ranks = 4)
    void ofTwoHalvesThatSaveAtOnceOneGoesOn(Communicator world) throws IOException {
        try (Checkpoint checkpoint = Checkpoint.onDisk(world, folder);
                Communicator half = world.split(world.rank() / 2, 0);
                GlobalArray u = GlobalArray.of(JAVA_LONG, 100).create(half)) {
            Parts.save(checkpoint, world, 0);
            for (long round = 1; round <= 5; round++) {
                long step = 2 * round + world.rank() / 2;
                Cells.fill(u, step);
                world.barrier();
                boolean saved = succeeds(() -> checkpoint.save(step, u));
                assertEquals(saved ? 2 : 0, half.allReduce(saved ? 1 : 0, Op.SUM));
                assertEquals(2, world.allReduce(saved ? 1 : 0, Op.SUM));
                long confirmed = world.allReduce(saved ? step : 0, Op.MAX);
                assertEquals(confirmed, checkpoint.restore(half, u));
                Cells.assertHolds(u, confirmed);
                assertEquals(2, namesIn(folder).size(), namesIn(folder).toString());
            }
        }
    }

    @Test
    void aJobThatIsPausedAnywhereInASaveHarmsNoOther() {
        Job.on(Fabric.SHM, 2).withinSeconds(60).run(world -> {
            AtomicInteger callsLeft = new AtomicInteger();
            Communicator paused = letsAnotherJobSave(world, callsLeft);
            int refusals = 0;
            for (int calls = 1; ; calls++) {
                callsLeft.set(0);
                try (Checkpoint checkpoint = Checkpoint.onDisk(paused, folder)) {
                    callsLeft.set(calls);
                    boolean saved = succeeds(() -> checkpoint.save(1, MemorySegment.NULL));
                    assertEquals(saved ? 2 : 0, world.allReduce(saved ? 1 : 0, Op.SUM));
                    refusals += saved ? 0 : 1;
                }
                if (world.allReduce(callsLeft.get(), Op.MAX) > 0) {
                    break;
                }
                try (Checkpoint reader = Checkpoint.onDisk(world, folder)) {
                    assertEquals(25, Parts.restore(reader, world, 1), "paused before call " + calls);
                    assertEquals(2, namesIn(folder).size(), namesIn(folder).toString());
                }
            }
            assertNotEquals(0, refusals);
        });
    }

    @Test
    void aRestoreThatLosesItsFilesNamesTheOtherJob() {
        Job.on(Fabric.SHM, 2).withinSeconds(60).run(world -> {
            AtomicInteger callsLeft = new AtomicInteger();
            Communicator paused = letsAnotherJobSave(world, callsLeft);
            int refusals = 0;
            for (int calls = 1; callsLeft.get() <= 0; calls++) {
                try (Checkpoint writer = Checkpoint.onDisk(world, folder);
                        Checkpoint reader = Checkpoint.onDisk(world, folder)) {
                    Parts.save(writer, world, 1);
                    callsLeft.set(calls);
                    refusals += succeeds(() -> reader.restore(paused, (_, _) -> {})) ? 0 : 1;
                }
            }
            assertNotEquals(0, refusals);
        });
    }

    @OnEveryTransport(ranks = 3, fabrics = Fabric.SHM)
    void checkpointsOfOneJobReplaceEachOthersSaves(Communicator world) throws IOException {
        Path run = folder.resolve("run");
        Path link = Files.createSymbolicLink(folder.resolve("link" + world.rank()), folder);
        try (Communicator others = world.split(world.rank() == 0 ? 0 : 1, 0);
                Checkpoint first = Checkpoint.onDisk(world, run);
                Checkpoint second = Checkpoint.onDisk(world, link.resolve("run"))) {
            Parts.save(first, world, 1);
            Parts.save(second, world, 2);
            Parts.save(first, world, 3);
            if (world.rank() != 0) {
                try (Checkpoint withoutRankZero = Checkpoint.onDisk(others, run)) {
                    Parts.save(withoutRankZero, others, 4);
                }
            }
            Parts.save(second, world, 5);
            assertEquals(5, Parts.restore(first, world, 3));
        }
    }

    @Test
    void aJobMayStartAnewInAnOldFolderAndRemoveIt() {
        saveAsAnotherJob(folder, 25);
        Job.on(Fabric.SHM, 1).run(world -> {
            try (Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
                Parts.save(checkpoint, world, 1);
                for (String name : namesIn(folder)) {
                    Files.delete(folder.resolve(name));
                }
                Files.delete(folder);
                Parts.save(checkpoint, world, 2);
                assertEquals(2, Parts.restore(checkpoint, world, 1));
                assertTrue(Files.exists(folder.resolve("manifest.txt")));
            }
        });
    }

    /** Pauses rank 0 before one of its calls, for as long as another job takes to save step 25. */
    private Communicator letsAnotherJobSave(Communicator world, AtomicInteger callsLeft) {
        return Parts.watched(world, call -> {
            if (!call.equals("rank") && !call.equals("size") && callsLeft.decrementAndGet() == 0 && world.rank() == 0) {
                saveAsAnotherJob(folder, 25);
            }
        });
    }

    private static void saveAsAnotherJob(Path folder, long step) {
        Job.on(Fabric.SHM, 1).run(world -> {
            try (Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
                Parts.save(checkpoint, world, step);
            }
        });
    }

    private static boolean succeeds(Runnable call) {
        try {
            call.run();
            return true;
        } catch (UncheckedIOException e) {
            Checks.assertMentions(e, "another job", "a folder of its own");
            return false;
        }
    }
}
