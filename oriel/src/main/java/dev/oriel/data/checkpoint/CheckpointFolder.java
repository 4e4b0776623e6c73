package dev.oriel.data.checkpoint;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.oriel.data.file.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What one rank does to a checkpoint's folder. A save's files carry its id, so none is ever overwritten. It begins with
 * an empty draft of its manifest, and commits by renaming that. So data with neither a draft nor a manifest beside it
 * shows that a manifest was lost.
 */
record CheckpointFolder(Path path) {
    private static final Pattern DATA = Pattern.compile("(array|part)-\\d+-[0-9a-f]{16}\\.npy");
    private static final Pattern DRAFT = Pattern.compile("manifest-[0-9a-f]{16}\\.tmp");
    private static final long MAX_MANIFEST_BYTES = 1 << 26;

    static String arrayFile(int number, String id) {
        return "array-" + number + "-" + id + ".npy";
    }

    static String partFile(int rank, String id) {
        return "part-" + rank + "-" + id + ".npy";
    }

    Path draftOf(String id) {
        return path.resolve("manifest-" + id + ".tmp");
    }

    Optional<Manifest> manifest() throws IOException {
        Path file = path.resolve(Manifest.FILE);
        try {
            String text = Files.size(file) > MAX_MANIFEST_BYTES ? "" : Files.readString(file, ISO_8859_1);
            return Optional.of(Manifest.parse(text));
        } catch (NoSuchFileException none) {
            List<String> names = Files.isDirectory(path) ? names() : List.of();
            if (names.stream().anyMatch(DATA.asMatchPredicate())
                    && names.stream().noneMatch(DRAFT.asMatchPredicate().or(Manifest.FILE::equals))) {
                throw new Manifest.DamagedException("it is missing, though files of a save are there");
            }
            return Optional.empty();
        }
    }

    /** Also frees the room of saves that were killed. It refuses to replace a manifest that it does not understand. */
    void begin(String id) throws IOException {
        Disk.createFolder(path);
        Files.createFile(draftOf(id));
        try {
            deleteUnused(id);
        } catch (Manifest.DamagedException e) {
            // Its files may yet be of use to someone, so they stay until the new save has committed.
        }
    }

    /** Takes a manifest whose files' contents are on disk. */
    void commit(String id, Manifest manifest) throws IOException {
        try (FileChannel draft = FileChannel.open(draftOf(id), WRITE)) {
            Disk.write(draft, 0, ByteBuffer.wrap(manifest.text().getBytes(ISO_8859_1)));
            draft.force(true);
        }
        Disk.syncFolder(path);
        Disk.replace(path.resolve(Manifest.FILE), draftOf(id));
    }

    /** Deletes what a save has made useless: the one before it, or else its own files. */
    void end(String id) {
        try {
            if (Files.exists(path.resolve(Manifest.FILE))) {
                Files.deleteIfExists(draftOf(id));
            }
            deleteUnused(id);
            if (Files.exists(draftOf(id))) {
                // A first save has failed. Its draft must outlast its data.
                Disk.syncFolder(path);
                Files.delete(draftOf(id));
            }
        } catch (IOException e) {
            // The save's outcome stands. The next one tries again before it writes, and reports the cause.
        }
    }

    /**
     * The order guards against a second job in the same folder: once its draft is gone it cannot commit, and if it has
     * committed by then, the manifest names its files.
     */
    private void deleteUnused(String openId) throws IOException {
        List<String> names = names();
        for (String name : names) {
            if (DRAFT.matcher(name).matches() && !path.resolve(name).equals(draftOf(openId))) {
                Files.deleteIfExists(path.resolve(name));
            }
        }
        Set<String> used = new HashSet<>();
        manifest().ifPresent(manifest -> manifest.files().forEach(used::add));
        // Whoever renamed the manifest may have died before the folder was on disk.
        Disk.syncFolder(path);
        for (String name : names) {
            if (DATA.matcher(name).matches() && !used.contains(name)) {
                Files.deleteIfExists(path.resolve(name));
            }
        }
    }

    private List<String> names() throws IOException {
        try (Stream<Path> files = Files.list(path)) {
            return files.map(file -> String.valueOf(file.getFileName())).toList();
        }
    }
}
