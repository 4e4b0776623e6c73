package dev.oriel.profile;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The folder of a profile. The message of each {@link IOException} starts with "cannot", so that a caller can put "Rank
 * 3" before it, and gives the cure.
 */
public record ProfileFolder(Path path) {
    private static final String PAGE = "profile.html";
    private static final String TRACE = "trace.json";
    private static final Pattern RANK_FILE = Pattern.compile("rank-\\d+\\.profile");

    private interface Content {
        void writeTo(DataOutputStream out) throws IOException;
    }

    /** Creates the folder, and removes an earlier job's profile if asked to. */
    public void prepare(boolean clears) throws IOException {
        try {
            Files.createDirectories(path);
            if (!Files.isWritable(path)) {
                throw new AccessDeniedException(path.toString());
            }
            if (clears) {
                deleteRankFiles();
                Files.deleteIfExists(path.resolve(PAGE));
                Files.deleteIfExists(path.resolve(TRACE));
            }
        } catch (IOException e) {
            throw cannot("write a profile to", e, "Name a folder that all ranks share and may write to");
        }
    }

    /**
     * Merges the ranks' files into a table, a page and a trace. If the job was complete, it then deletes those files.
     *
     * @param onlyIfComplete whether to do nothing unless every rank has closed its world
     * @return whether any rank had left a file
     */
    public boolean merge(PrintStream table, boolean onlyIfComplete) throws IOException {
        List<RankProfile> profiles = new ArrayList<>();
        for (Path file : rankFiles()) {
            try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
                profiles.add(RankProfile.read(in));
            } catch (IOException e) {
                throw cannot("read " + file.getFileName() + " in", e, "Remove that file, and run oriel profile");
            }
        }
        if (profiles.isEmpty()) {
            return false;
        }
        Summary summary = new Summary(profiles);
        if (summary.isComplete() || !onlyIfComplete) {
            table.print(ProfileTable.asText(summary, path.resolve(PAGE)));
            table.flush();
            write(PAGE, out -> out.write(ProfilePage.of(summary).getBytes(UTF_8)));
            write(TRACE, out -> TraceFile.write(summary, out));
        }
        if (summary.isComplete()) {
            deleteRankFiles();
        }
        return true;
    }

    void save(RankProfile profile) throws IOException {
        write("rank-" + profile.rank() + ".profile", profile::write);
    }

    /** Replaces the file atomically, so that a reader never finds half of it. */
    private void write(String name, Content content) throws IOException {
        Path draft = path.resolve(
                name + "." + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".new");
        try {
            try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)))) {
                content.writeTo(out);
            }
            Files.move(draft, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Files.deleteIfExists(draft);
            throw cannot("write " + name + " to", e, "Make room there, or name another folder");
        }
    }

    private List<Path> rankFiles() throws IOException {
        try (Stream<Path> files = Files.list(path)) {
            return files.filter(file -> RANK_FILE
                            .matcher(String.valueOf(file.getFileName()))
                            .matches())
                    .toList();
        } catch (IOException e) {
            throw cannot("read", e, "Name the folder that was given to --profile");
        }
    }

    private void deleteRankFiles() throws IOException {
        for (Path file : rankFiles()) {
            Files.deleteIfExists(file);
        }
    }

    private IOException cannot(String what, IOException cause, String cure) {
        return new IOException("cannot " + what + " the folder " + path + " (" + cause + "). " + cure, cause);
    }
}
