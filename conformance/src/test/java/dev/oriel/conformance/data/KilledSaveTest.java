package dev.oriel.conformance.data;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.RankFailedException;
import dev.oriel.conformance.Command;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checkpoints on disk while real processes are killed. */
@Tag(Scale.FULL_SPEED_ONLY)
@Tag("slow")
class KilledSaveTest {
    private static final int KILLS = Integer.getInteger("conformance.kills", 3);
    private static final long LENGTH = 300_000;

    @TempDir
    Path folder;

    @Test
    void aKilledJobLeavesThePreviousSaveOrTheNewOne() throws Exception {
        Random random = new Random(Job.SEED);
        int leftFiles = 0;
        for (int kill = 0; kill < KILLS; kill++) {
            long[] lastPrinted = {0};
            try (LaunchedJob job = Launch.on(Fabric.SHM, 2).start(SavesForEver.class, folder.toString())) {
                job.awaitLines("saved", 2);
                Thread.sleep(Duration.ofNanos(random.nextLong(60_000_000)));
                List<ProcessHandle> ranks = job.process().descendants().toList();
                ranks.forEach(ProcessHandle::destroyForcibly);
                job.awaitExit();
                lastPrinted[0] =
                        Long.parseLong(job.awaitLines("saved", 2).getLast().replaceAll(".*saved ", ""));
            }
            int files = NpyFileTest.namesIn(folder).size();
            assertTrue(files <= 12, "killed saves pile up: " + NpyFileTest.namesIn(folder));
            leftFiles += files > 5 ? 1 : 0;
            Job.on(Fabric.SHM, 1 + kill % 3).run(world -> {
                try (GlobalArray u = GlobalArray.of(JAVA_LONG, LENGTH).create(world);
                        GlobalArray v = GlobalArray.of(JAVA_LONG, 10).create(world);
                        Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
                    long step = checkpoint.restore(world, u, v);
                    assertTrue(step == lastPrinted[0] || step == lastPrinted[0] + 1, step + " after " + lastPrinted[0]);
                    assertTrue(
                            u.local().elements(JAVA_LONG).allMatch(cell -> cell.get(JAVA_LONG, 0) == patternOf(step)));
                    Cells.assertHolds(v, step);
                    checkpoint.restore(world, (_, data) -> assertEquals(step, data.get(JAVA_LONG, 0)));
                }
            });
        }
        System.out.println(KILLS + " kills, of which " + leftFiles + " left the files of two saves");
    }

    @Test
    void survivorsAgreeOnASaveWhoseFirstRankDies() throws IOException {
        String output = Launch.on(Fabric.SHM, 4).options("--survive").run(LosesRankZero.class, folder.toString());
        assertEquals(2, output.lines().filter(line -> line.contains("outlived")).count(), output);
    }

    record SavesForEver(String folder) implements RankProgram {
        @Override
        public void run(Communicator world) {
            try (GlobalArray u = GlobalArray.of(JAVA_LONG, LENGTH).create(world);
                    GlobalArray v = GlobalArray.of(JAVA_LONG, 10).create(world);
                    Checkpoint checkpoint = Checkpoint.onDisk(world, Path.of(folder))) {
                for (long step = checkpoint.savedStep().orElse(0) + 1; ; step++) {
                    u.local().fill((byte) step);
                    Cells.fill(v, step);
                    checkpoint.save(step, MemorySegment.ofArray(new long[] {step}), u, v);
                    if (world.rank() == 0) {
                        System.out.println("saved " + step);
                    }
                }
            }
        }
    }

    /** Rank 0 dies just before it would commit; then the next rank 0 just after, before it can tell anyone. */
    record LosesRankZero(String folder) implements RankProgram {
        @Override
        public void run(Communicator world) throws IOException {
            Communicator members = world;
            Path manifest = Path.of(folder, "manifest.txt");
            for (boolean commits : new boolean[] {false, true}) {
                AtomicBoolean armed = new AtomicBoolean();
                try (Checkpoint checkpoint = Checkpoint.onDisk(
                        Parts.watched(members, call -> {
                            if (armed.get() && (commits ? says(manifest, "step 2") : call.equals("allGather"))) {
                                Command.signal("KILL", ProcessHandle.current().pid());
                            }
                        }),
                        Path.of(folder))) {
                    Parts.save(checkpoint, members, 1);
                    armed.set(members.rank() == 0);
                    long committed = 1;
                    try {
                        Parts.save(checkpoint, members, 2);
                        committed = 2;
                    } catch (RankFailedException e) {
                        assertEquals(0, e.rank());
                    }
                    assertEquals(commits ? 2 : 1, committed);
                    assertEquals(committed, checkpoint.savedStep().orElseThrow());
                    int parts = members.size();
                    members = members.shrink();
                    if (!commits) {
                        assertEquals(committed, Parts.restore(checkpoint, members, parts));
                    }
                    // The dead rank has left its lock behind, and after its commit no survivor has restored that save.
                    try (GlobalArray u = GlobalArray.of(JAVA_LONG, 10).create(members)) {
                        checkpoint.save(3, u);
                        assertEquals(3, checkpoint.restore(members, u));
                    }
                    assertEquals(2, NpyFileTest.namesIn(Path.of(folder)).size());
                }
            }
            System.out.println(members.allReduce(1, Op.SUM) + " outlived two");
        }

        private static boolean says(Path file, String text) {
            try {
                return Files.readString(file).contains(text);
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    private static long patternOf(long step) {
        return (step & 0xFF) * 0x0101010101010101L;
    }
}
