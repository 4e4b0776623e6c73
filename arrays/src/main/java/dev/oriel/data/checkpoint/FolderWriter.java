package dev.oriel.data.checkpoint;

import static dev.oriel.data.checkpoint.CheckpointFolder.DATA;
import static dev.oriel.data.checkpoint.CheckpointFolder.NO_SAVE;
import static dev.oriel.data.checkpoint.CheckpointFolder.UNFINISHED;
import static dev.oriel.data.checkpoint.CheckpointFolder.idsIn;
import static dev.oriel.data.checkpoint.CheckpointFolder.namesIn;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.stream.Collectors.toSet;

import dev.oriel.data.file.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What rank 0 does to the folder during one save. It replaces one given save and no other, whatever other writers do,
 * and wherever any of them is paused or killed.
 *
 * <ul>
 *   <li>A writer commits by renaming its <i>draft</i>, a temporary file, to the manifest's name. It creates the draft
 *       only once. Without the draft it can never commit.
 *   <li>The lock is a folder that holds its owner's id. A writer takes it by renaming a folder of its own to that name,
 *       which fails while an id is in there.
 *   <li>Anyone may remove an id from the lock, but only after deleting that writer's draft. So the manifest that a
 *       writer reads after taking the lock stays in place for as long as the writer can commit.
 *   <li>Data is deleted only once its writer's draft is gone, and a manifest read after that does not name it.
 * </ul>
 *
 * <p>A killed writer looks like a slow one, so the later writer always takes the lock from the earlier. NFS may report
 * failure for a retransmitted request that it has already carried out, so after a failed rename the writer looks at the
 * folder to see whether it worked.
 */
final class FolderWriter {
    /** An attempt fails if another writer takes the lock at the same moment, or the folder cannot be written. */
    private static final int LOCK_ATTEMPTS = 10;

    private static final String CURE = ". Give each job a folder of its own, or end the other job and restore";

    private final CheckpointFolder folder;
    private final String id;
    private final String replaced;

    /** What the folder held before this writer took the lock. All of it is obsolete after the commit. */
    private List<String> earlier = List.of();

    private boolean tookOver;
    private boolean committed;

    /**
     * Creates a writer that may replace only the save of the given {@linkplain CheckpointFolder#currentSave() name}.
     */
    FolderWriter(CheckpointFolder folder, String id, String replaced) {
        this.folder = folder;
        this.id = id;
        this.replaced = replaced;
    }

    static IOException unseen(String save) {
        return new IOException(
                "another job has saved there (" + save + "), and this job has not seen that save" + CURE);
    }

    /** Takes the lock, and deletes the files of saves that were killed. The save's files may be written after this. */
    void begin() throws IOException {
        Disk.createFolder(folder.path());
        // The files of a damaged save may yet be of use to someone, so they stay until the new save has committed.
        boolean keepsData = requireUnchanged().isEmpty();
        AsynchronousFileChannel.open(folder.draftOf(id), CREATE, WRITE).close();
        for (int attempt = 1; ; attempt++) {
            // Both folders are listed before the check below, so the lists name no writer that started from a later
            // save.
            List<String> owners = namesIn(folder.lock());
            if (owners.contains(id)) {
                break;
            }
            earlier = namesIn(folder.path());
            requireUnchanged();
            requireDraft();
            // This comes first because a killed save may have filled the disk, and a new lock needs room.
            takeOver(owners, keepsData);
            try {
                lock();
                break;
            } catch (IOException e) {
                if (attempt == LOCK_ATTEMPTS) {
                    throw e;
                }
            }
        }
        requireUnchanged();
    }

    /** Throws if another writer has taken over, which also explains any file of this save that has gone missing. */
    void requireDraft() throws IOException {
        if (!namesIn(folder.path()).contains(String.valueOf(folder.draftOf(id).getFileName()))) {
            throw new IOException("another job has begun to save there, or the folder was removed" + CURE);
        }
    }

    /** Commits the save. The files that the manifest names must be synced to disk already. */
    void commit(Manifest manifest) throws IOException {
        try {
            try (AsynchronousFileChannel draft = AsynchronousFileChannel.open(folder.draftOf(id), WRITE)) {
                Disk.write(draft, 0, ByteBuffer.wrap(manifest.text().getBytes(ISO_8859_1)));
                draft.force(true);
            }
            Disk.syncFolder(folder.path());
            Files.move(folder.draftOf(id), folder.manifestFile(), ATOMIC_MOVE);
        } catch (IOException e) {
            if (!folder.currentSave().equals(manifest.name())) {
                requireDraft();
                throw e;
            }
        }
        committed = true;
        Disk.syncFolder(folder.path());
    }

    /** Deletes the previous save after a commit, and otherwise this save's own files. Then unlocks. */
    void end() {
        try {
            if (committed) {
                for (String other : idsIn(earlier, UNFINISHED)) {
                    Files.deleteIfExists(folder.draftOf(other));
                    unlock(folder.newLockOf(other), List.of(other));
                }
                deleteData(earlier, _ -> true);
            } else {
                Files.deleteIfExists(folder.draftOf(id));
                unlock(folder.newLockOf(id), List.of(id));
                List<String> own = namesIn(folder.path()).stream()
                        .filter(name -> name.contains(id))
                        .toList();
                Set<String> used = usedFiles();
                deleteData(own, name -> !used.contains(name));
                if (tookOver && !Files.exists(folder.manifestFile())) {
                    // The earlier writer may still write data, which without the lock would look like a damaged save.
                    return;
                }
            }
            if (namesIn(folder.lock()).contains(id)) {
                unlock(folder.lock(), List.of(id));
            }
        } catch (IOException e) {
            // A failed clean-up does not change the save's outcome. The next save repeats it, and reports any error.
        }
    }

    private void takeOver(List<String> owners, boolean keepsData) throws IOException {
        tookOver |= !owners.isEmpty();
        for (String other :
                Stream.concat(owners.stream(), idsIn(earlier, DATA).stream()).toList()) {
            Files.deleteIfExists(folder.draftOf(other));
        }
        Optional<Set<String>> used = requireUnchanged();
        if (used.isPresent() && !keepsData) {
            deleteData(earlier, name -> !used.get().contains(name));
        }
        unlock(folder.lock(), owners);
    }

    private void lock() throws IOException {
        Path own = Files.createDirectories(folder.newLockOf(id));
        try {
            // In a group's folder, another user's job must be able to take over.
            Disk.copyPermissions(folder.path(), own);
        } catch (IOException e) {
            // A file system that refuses any change of mode gives all folders the same one.
        }
        Files.createDirectories(own.resolve(id));
        Files.move(own, folder.lock(), ATOMIC_MOVE);
    }

    /** Removes writers from a lock. Their drafts must have been deleted already. */
    private static void unlock(Path lock, List<String> owners) throws IOException {
        for (String owner : owners) {
            Files.deleteIfExists(lock.resolve(owner));
        }
        try {
            Files.deleteIfExists(lock);
        } catch (DirectoryNotEmptyException e) {
            // Another writer has it by now.
        }
    }

    private void deleteData(List<String> names, Predicate<String> isUnused) throws IOException {
        List<String> unused =
                names.stream().filter(DATA.asMatchPredicate().and(isUnused)).toList();
        if (!unused.isEmpty()) {
            // Whoever renamed the manifest may have died before the folder was on disk.
            Disk.syncFolder(folder.path());
            for (String name : unused) {
                Files.deleteIfExists(folder.path().resolve(name));
            }
        }
    }

    /** Returns the files of the save that is to be replaced, unless its manifest is damaged. */
    private Optional<Set<String>> requireUnchanged() throws IOException {
        Optional<Manifest> manifest;
        try {
            manifest = folder.manifest();
        } catch (Manifest.DamagedException e) {
            return Optional.empty();
        }
        String current = manifest.map(Manifest::name).orElse(NO_SAVE);
        if (!current.equals(replaced) && !current.equals(NO_SAVE)) {
            throw unseen(current);
        }
        return Optional.of(filesOf(manifest));
    }

    private Set<String> usedFiles() throws IOException {
        try {
            return filesOf(folder.manifest());
        } catch (Manifest.DamagedException e) {
            return Set.of();
        }
    }

    private static Set<String> filesOf(Optional<Manifest> manifest) {
        return manifest.stream().flatMap(Manifest::files).collect(toSet());
    }
}
