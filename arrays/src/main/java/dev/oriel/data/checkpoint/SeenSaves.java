package dev.oriel.data.checkpoint;

import static dev.oriel.data.checkpoint.CheckpointFolder.NO_SAVE;

import dev.oriel.Communicator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * The saves in one folder that one rank has seen, by {@linkplain Manifest#name() name}. All of the rank's checkpoints
 * on that folder share this, so each may replace what another has saved.
 */
final class SeenSaves {
    private static final Set<SeenSaves> IN_USE = Collections.newSetFromMap(new WeakHashMap<>());

    private final Communicator members;
    private final Path folder;
    private String read = NO_SAVE;
    private String replaced = NO_SAVE;
    private String attempted = NO_SAVE;

    private SeenSaves(Communicator members, Path folder) {
        this.members = members;
        this.folder = folder;
    }

    static SeenSaves of(Communicator members, Path path) {
        SeenSaves fresh = new SeenSaves(members, withoutLinks(path));
        synchronized (IN_USE) {
            for (SeenSaves other : IN_USE) {
                if (other.folder.equals(fresh.folder) && areOfOneRank(other.members, members)) {
                    return other;
                }
            }
            IN_USE.add(fresh);
            return fresh;
        }
    }

    /** Notes the save that was there when the folder was opened or restored from. */
    synchronized void noteRead(String save) {
        read = save;
    }

    /** Notes a save as it begins, since rank 0 may commit it and then die before telling the others. */
    synchronized void noteAttempt(String replaced, String attempted) {
        this.replaced = replaced;
        this.attempted = attempted;
    }

    synchronized boolean contains(String save) {
        return List.of(NO_SAVE, read, replaced, attempted).contains(save);
    }

    /**
     * Whether two communicators belong to the same rank. With {@code runLocal}, one JVM may run several ranks and jobs.
     */
    private static boolean areOfOneRank(Communicator a, Communicator b) {
        try {
            return a.equals(b) || a.rankIn(b, a.rank()) == b.rank();
        } catch (IllegalArgumentException ofAnotherJob) {
            return false;
        }
    }

    /** Resolves the symbolic links in an absolute path, which need not exist yet. */
    private static Path withoutLinks(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            Path parent = path.getParent();
            return parent == null
                    ? path
                    : withoutLinks(parent).resolve(path.getFileName()).normalize();
        }
    }
}
