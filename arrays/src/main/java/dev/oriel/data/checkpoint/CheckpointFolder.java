package dev.oriel.data.checkpoint;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.oriel.data.file.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The file names in a checkpoint's folder, and the reading of its manifest. A save's files carry its id, so none is
 * ever overwritten. A {@link FolderWriter} changes the folder.
 */
record CheckpointFolder(Path path) {
    /** The name of the save in a folder that holds none, or whose manifest is damaged. */
    static final String NO_SAVE = "";

    static final Pattern DATA = Pattern.compile("(?:array|part)-\\d+-([0-9a-f]{16})\\.npy");

    /**
     * A draft (a manifest before its commit), or a lock folder that has not yet been renamed to {@code manifest.lock}.
     */
    static final Pattern UNFINISHED = Pattern.compile("manifest-([0-9a-f]{16})\\.(?:tmp|lock)");

    private static final String LOCK = "manifest.lock";
    private static final long MAX_MANIFEST_BYTES = 1 << 26;
    private static final int READ_ATTEMPTS = 3;

    static String arrayFile(int number, String id) {
        return "array-" + number + "-" + id + ".npy";
    }

    static String partFile(int rank, String id) {
        return "part-" + rank + "-" + id + ".npy";
    }

    /** Returns the ids in those names that match {@link #DATA} or {@link #UNFINISHED}. */
    static List<String> idsIn(List<String> names, Pattern kind) {
        return names.stream()
                .map(kind::matcher)
                .filter(Matcher::matches)
                .map(name -> name.group(1))
                .distinct()
                .toList();
    }

    /** Lists a folder, which need not exist. */
    static List<String> namesIn(Path folder) throws IOException {
        Disk.refresh(folder);
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> String.valueOf(file.getFileName())).toList();
        } catch (NoSuchFileException none) {
            return List.of();
        } catch (UncheckedIOException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    Path manifestFile() {
        return path.resolve(Manifest.FILE);
    }

    Path draftOf(String id) {
        return path.resolve("manifest-" + id + ".tmp");
    }

    Path lock() {
        return path.resolve(LOCK);
    }

    Path newLockOf(String id) {
        return path.resolve("manifest-" + id + ".lock");
    }

    Optional<Manifest> manifest() throws IOException {
        for (int attempt = 1; ; attempt++) {
            Disk.refresh(path);
            Path file = manifestFile();
            String text;
            try {
                text = Files.size(file) > MAX_MANIFEST_BYTES ? "" : Files.readString(file, ISO_8859_1);
            } catch (IOException e) {
                if (e instanceof NoSuchFileException && holdsNoSave()) {
                    return Optional.empty();
                }
                if (attempt == READ_ATTEMPTS) {
                    throw e;
                }
                // Another job may just have committed. On NFS, reading the manifest that it replaced then fails.
                continue;
            }
            return Optional.of(Manifest.parse(text));
        }
    }

    /** Returns the {@linkplain Manifest#name() name} of the save that a new one would replace. */
    String currentSave() throws IOException {
        try {
            return manifest().map(Manifest::name).orElse(NO_SAVE);
        } catch (Manifest.DamagedException e) {
            return NO_SAVE;
        }
    }

    /**
     * An unfinished save always has a draft or the lock. So if there are data files and neither of those, the manifest
     * was lost.
     */
    private boolean holdsNoSave() throws IOException {
        List<String> names = namesIn(path);
        if (names.contains(Manifest.FILE)) {
            return false;
        }
        if (!idsIn(names, DATA).isEmpty() && idsIn(names, UNFINISHED).isEmpty() && !names.contains(LOCK)) {
            throw new Manifest.DamagedException("it is missing, though files of a save are there");
        }
        return true;
    }
}
