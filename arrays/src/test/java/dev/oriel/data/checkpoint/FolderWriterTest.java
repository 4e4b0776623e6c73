package dev.oriel.data.checkpoint;

import static dev.oriel.data.checkpoint.CheckpointFolder.DATA;
import static dev.oriel.data.checkpoint.CheckpointFolder.NO_SAVE;
import static dev.oriel.data.checkpoint.CheckpointFolder.idsIn;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.data.checkpoint.Manifest.Entry;
import dev.oriel.data.file.InterceptedFiles;
import dev.oriel.data.file.InterceptedFiles.Kind;
import dev.oriel.data.file.InterceptedFiles.Operation;
import dev.oriel.data.file.NpyFiles.Digest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;

/**
 * Writers take turns in one folder, a given number of file operations at a time. After every change the folder must
 * hold a whole save, and a new manifest must have replaced the one that its writer had seen.
 */
@Timeout(300)
class FolderWriterTest {
    private static final int SCHEDULES = Integer.getInteger("checkpoint.schedules", 100);
    private static final int TO_THE_END = Integer.MAX_VALUE;

    /** Syncs would take most of the time on a disk. */
    static final class InMemory implements TempDirFactory {
        @Override
        public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context) throws IOException {
            return Files.createTempDirectory(Path.of("/dev/shm"), "oriel-test");
        }
    }

    @TempDir(factory = InMemory.class)
    Path path;

    private final IOException outside = new IOException("outside the folder");
    private CheckpointFolder folder;
    private String current = NO_SAVE;
    private String schedule = "";
    private long ids;

    @BeforeEach
    void nameTheFolder() {
        folder = new CheckpointFolder(path);
    }

    /** The second writer saves twice, so the first also wakes in the middle of a save that it knows nothing of. */
    @Tag("slow")
    @Test
    void ofTwoWritersThatHaveSeenTheSameSaveExactlyOneGoesOn() throws Exception {
        race(true, 2, false);
    }

    @Tag("slow")
    @Test
    void ofTwoFirstSavesExactlyOneCommitsThoughRequestsArriveTwice() throws Exception {
        race(false, 1, true);
    }

    @Test
    void aWriterThatIsKilledAnywhereLocksNoOneOutAndLeavesNothingBehind() throws Exception {
        for (boolean hasSave : new boolean[] {false, true}) {
            for (int steps = 0; ; steps++) {
                startOver(hasSave, "killed twice after " + steps);
                boolean wasKilled = false;
                for (int kill = 0; kill < 2; kill++) {
                    Writer killed = new Writer(1, false);
                    wasKilled |= killed.run(steps);
                    killed.kill();
                    assertTrue(idsIn(names(), DATA).size() <= 2, schedule + ": room for two is too little");
                }
                assertANewJobSavesAndTidies();
                if (!wasKilled) {
                    break;
                }
            }
        }
    }

    @Test
    void aWriterThatMissedASaveChangesNothing() throws Exception {
        for (int steps = 0; ; steps++) {
            startOver(true, "the other paused after " + steps);
            Writer stale = new Writer(1, false);
            new Writer(1, false).run(TO_THE_END);
            Writer other = new Writer(1, false);
            boolean isPaused = other.run(steps);
            List<String> before = names();
            stale.run(TO_THE_END);
            assertRefused(stale);
            assertEquals(before, names(), schedule);
            other.run(TO_THE_END);
            assertNull(other.refusal, schedule);
            if (!isPaused) {
                break;
            }
        }
    }

    @Tag("slow")
    @Test
    void manyWritersMayStartPauseFailAndDieInAnyOrder() throws Exception {
        for (int seed = 0; seed < SCHEDULES; seed++) {
            Random random = new Random(seed);
            startOver(random.nextBoolean(), "seed " + seed);
            List<Writer> running = new ArrayList<>();
            for (int turn = 0; turn < 60; turn++) {
                if (running.size() < 3) {
                    running.add(new Writer(2, random.nextBoolean()));
                }
                Writer writer = running.get(random.nextInt(running.size()));
                writer.findsTheDiskFull = random.nextInt(5) == 0;
                if (!writer.run(1 + random.nextInt(1 << random.nextInt(6))) || random.nextInt(20) == 0) {
                    writer.kill();
                    running.remove(writer);
                }
            }
            for (Writer writer : running) {
                writer.kill();
            }
            assertANewJobSavesAndTidies();
        }
    }

    /** Tries every pair of places at which the first writer and then the second can be paused. */
    private void race(boolean hasSave, int savesOfSecond, boolean repeats) throws Exception {
        boolean firstWasPaused = true;
        for (int firstSteps = 0; firstWasPaused; firstSteps++) {
            boolean secondWasPaused = true;
            for (int secondSteps = 0; secondWasPaused; secondSteps++) {
                startOver(hasSave, "paused after " + firstSteps + " and " + secondSteps);
                Writer first = new Writer(1, repeats);
                Writer second = new Writer(savesOfSecond, repeats);
                firstWasPaused = first.run(firstSteps);
                secondWasPaused = second.run(secondSteps);
                first.run(TO_THE_END);
                second.run(TO_THE_END);
                assertNotEquals(first.refusal == null, second.refusal == null, schedule);
                assertRefused(first.refusal == null ? second : first);
                assertHoldsOnlyTheSaveOf(first.refusal == null ? first : second);
            }
        }
    }

    private void startOver(boolean hasSave, String description) throws Exception {
        try (Stream<Path> all = Files.walk(path)) {
            for (Path file : all.skip(1).sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
        schedule = description;
        current = NO_SAVE;
        if (hasSave) {
            Manifest manifest = manifestOf(newId());
            Files.createFile(path.resolve(manifest.parts().getFirst().file()));
            Files.writeString(folder.manifestFile(), manifest.text());
            current = manifest.name();
        }
    }

    private void assertANewJobSavesAndTidies() throws Exception {
        Writer requeued = new Writer(1, false);
        requeued.run(TO_THE_END);
        assertNull(requeued.refusal, schedule);
        assertHoldsOnlyTheSaveOf(requeued);
    }

    private void assertRefused(Writer writer) {
        assertTrue(String.valueOf(writer.refusal).contains("another job"), schedule + ": " + writer.refusal);
        assertEquals(0, writer.commits, schedule);
    }

    private void assertHoldsOnlyTheSaveOf(Writer writer) throws IOException {
        Manifest manifest = folder.manifest().orElseThrow();
        assertEquals(writer.seen, manifest.name(), schedule);
        assertEquals(Set.of(Manifest.FILE, manifest.parts().getFirst().file()), Set.copyOf(names()), schedule);
    }

    private List<String> names() throws IOException {
        return CheckpointFolder.namesIn(path).stream().sorted().toList();
    }

    private String newId() {
        return HexFormat.of().toHexDigits(++ids);
    }

    private static Manifest manifestOf(String id) {
        return new Manifest(1, List.of(), List.of(new Entry(CheckpointFolder.partFile(0, id), new Digest(0, 0))));
    }

    /** A job that has just opened the folder. Its thread runs only while the test's waits in {@link #run}. */
    private final class Writer {
        private final Semaphore mayRun = new Semaphore(0);
        private final Semaphore hasStopped = new Semaphore(0);
        private final boolean repeatsRequests;
        private String seen = current;
        private boolean findsTheDiskFull;
        private int stepsLeft;
        private int commits;
        private boolean isKilled;
        private boolean hasEnded;
        private IOException refusal;
        private Throwable fault;

        Writer(int saves, boolean repeatsRequests) {
            this.repeatsRequests = repeatsRequests;
            Thread.ofVirtual().start(() -> {
                mayRun.acquireUninterruptibly();
                try {
                    for (int i = 0; i < saves && refusal == null; i++) {
                        save(new CheckpointFolder(InterceptedFiles.of(path, this::step)));
                    }
                } catch (RuntimeException | Error e) {
                    fault = isKilled ? null : e;
                }
                hasEnded = true;
                hasStopped.release();
            });
        }

        /** Returns whether the writer has more to do. */
        boolean run(int steps) throws InterruptedException {
            if (!hasEnded) {
                stepsLeft = steps;
                mayRun.release();
                hasStopped.acquire();
            }
            if (fault != null) {
                throw new AssertionError(schedule, fault);
            }
            return !hasEnded;
        }

        void kill() throws InterruptedException {
            isKilled = true;
            run(TO_THE_END);
        }

        private void save(CheckpointFolder view) {
            String id = newId();
            Manifest manifest = manifestOf(id);
            FolderWriter writer = new FolderWriter(view, id, seen);
            try {
                writer.begin();
                Files.createFile(view.path().resolve(CheckpointFolder.partFile(0, id)));
                if (findsTheDiskFull) {
                    throw new IOException("No space left on device");
                }
                writer.commit(manifest);
                seen = manifest.name();
            } catch (IOException e) {
                refusal = e;
            }
            writer.end();
        }

        private Object step(Kind kind, Path file, Operation operation) throws IOException {
            // The folders above do not matter here, and opening them takes time.
            if (!file.startsWith(path)) {
                throw outside;
            }
            // A sync, or a look at whether a folder is one, tells a writer nothing about the others.
            boolean isFolder = file.equals(path) || file.equals(folder.lock());
            if (isFolder && (kind == Kind.OPEN || kind == Kind.STAT)) {
                return operation.on(file);
            }
            if (repeatsRequests && kind.changesNames()) {
                try {
                    runOnce(kind, file, operation);
                } catch (IOException e) {
                    // This is the answer that is lost.
                }
            }
            return runOnce(kind, file, operation);
        }

        private Object runOnce(Kind kind, Path file, Operation operation) throws IOException {
            while (stepsLeft-- == 0) {
                hasStopped.release();
                mayRun.acquireUninterruptibly();
            }
            if (isKilled) {
                throw new IllegalStateException("killed");
            }
            Object result = operation.on(file);
            if (kind.changesNames() || file.toString().endsWith(".npy")) {
                assertTheFolderIsWhole();
            }
            return result;
        }

        private void assertTheFolderIsWhole() {
            Manifest manifest;
            try {
                manifest = folder.manifest().orElse(null);
            } catch (IOException e) {
                throw new AssertionError(e);
            }
            String name = manifest == null ? NO_SAVE : manifest.name();
            if (!name.equals(current)) {
                assertEquals(seen, current, "a save was replaced unseen");
                current = name;
                commits++;
            }
            assertTrue(manifest == null || manifest.files().allMatch(file -> Files.exists(path.resolve(file))));
        }
    }
}
