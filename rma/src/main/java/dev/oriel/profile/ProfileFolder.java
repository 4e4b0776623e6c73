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

/** The folder of a profile. The message of each {@link IOException} goes on after its subject, and gives the cure. */
public record ProfileFolder(Path path) {
    private static final String PAGE = "profile.html";
    private static final String TRACE = "trace.json";
    private static final Pattern PART = Pattern.compile("rank-\\d+\\.profile");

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
                deleteParts();
                Files.deleteIfExists(path.resolve(PAGE));
                Files.deleteIfExists(path.resolve(TRACE));
            }
        } catch (IOException e) {
            throw cannot("write a profile to", e, "Name a folder that all ranks share and may write to");
        }
    }

    /**
     * Turns the parts that are there into a table, a page and a trace. Those of a whole job are then removed.
     *
     * @param onlyWhole whether to do nothing unless every rank has closed its world
     * @return whether there was any part
     */
    public boolean sumUp(PrintStream table, boolean onlyWhole) throws IOException {
        List<Part> parts = new ArrayList<>();
        for (Path file : parts()) {
            try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
                parts.add(Part.read(in));
            } catch (IOException e) {
                throw cannot("read " + file.getFileName() + " in", e, "Remove that file, and run oriel profile");
            }
        }
        if (parts.isEmpty()) {
            return false;
        }
        Summary summary = new Summary(parts);
        if (summary.isWhole() || !onlyWhole) {
            table.print(ProfileTable.asText(summary, path.resolve(PAGE)));
            table.flush();
            write(PAGE, out -> out.write(ProfilePage.of(summary).getBytes(UTF_8)));
            write(TRACE, out -> TraceFile.write(summary, out));
        }
        if (summary.isWhole()) {
            deleteParts();
        }
        return true;
    }

    void save(Part part) throws IOException {
        write("rank-" + part.rank() + ".profile", part::write);
    }

    /** A reader finds the old file or the new one, whole. */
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

    private List<Path> parts() throws IOException {
        try (Stream<Path> files = Files.list(path)) {
            return files.filter(file ->
                            PART.matcher(String.valueOf(file.getFileName())).matches())
                    .toList();
        } catch (IOException e) {
            throw cannot("read", e, "Name the folder that was given to --profile");
        }
    }

    private void deleteParts() throws IOException {
        for (Path file : parts()) {
            Files.deleteIfExists(file);
        }
    }

    private IOException cannot(String what, IOException cause, String cure) {
        return new IOException("cannot " + what + " the folder " + path + " (" + cause + "). " + cure, cause);
    }
}
