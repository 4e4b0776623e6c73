package dev.oriel.data.file;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Oriel;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import dev.oriel.data.file.InterceptedFiles.Interceptor;
import dev.oriel.data.file.InterceptedFiles.Kind;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Files and checkpoints on file systems that answer otherwise than a local disk. */
@Timeout(60)
class FileSystemsTest {
    @TempDir
    Path folder;

    /** The kernel answers {@code EINVAL} to a sync of {@code /proc}. */
    @Test
    void foldersNeedNotBeSyncable() {
        savesAndLoads((kind, path, operation) -> operation.on(opensFolder(kind, path) ? Path.of("/proc") : path));
    }

    @Tag("slow")
    @Test
    void theFolderOfAFileNeedNotBeReadable() {
        savesAndLoads((kind, path, operation) -> {
            if (opensFolder(kind, path)) {
                throw new AccessDeniedException(path.toString());
            }
            return operation.on(path);
        });
    }

    @Test
    void anyOtherFailureToSyncIsReported() {
        Path failing = InterceptedFiles.of(folder, (_, _, _) -> {
            throw new IOException("Input/output error");
        });
        assertThrows(IOException.class, () -> Disk.syncFolder(failing));
    }

    @Test
    void requestsMayArriveTwice() {
        savesAndLoads((kind, path, operation) -> {
            if (kind.changesNames()) {
                operation.on(path);
            }
            return operation.on(path);
        });
    }

    private static boolean opensFolder(Kind kind, Path path) {
        return kind == Kind.OPEN && Files.isDirectory(path);
    }

    private void savesAndLoads(Interceptor fileSystem) {
        Path there = InterceptedFiles.of(folder, fileSystem);
        Oriel.runLocal(2, world -> {
            try (GlobalArray u = GlobalArray.of(JAVA_BYTE, 2).create(world);
                    Checkpoint checkpoint = Checkpoint.onDisk(world, there.resolve("run"))) {
                for (byte step = 1; step <= 2; step++) {
                    u.local().fill(step);
                    u.save(there.resolve("u.npy"));
                    checkpoint.save(step, u);
                    u.local().fill((byte) 0);
                    u.load(there.resolve("u.npy"));
                    assertEquals(step, u.local().get(JAVA_BYTE, 0));
                    u.local().fill((byte) 0);
                    assertEquals(step, checkpoint.restore(world, u));
                    assertEquals(step, u.local().get(JAVA_BYTE, 0));
                }
            }
        });
    }
}
