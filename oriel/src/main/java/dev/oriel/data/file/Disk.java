package dev.oriel.data.file;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.oriel.Communicator;
import dev.oriel.data.common.Consensus;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/** The steps from which files that outlive a crash are made. */
public final class Disk {
    /** How much is read or written at a time. */
    static final int CHUNK_BYTES = 1 << 20;

    private Disk() {}

    /** Returns 16 hexadecimal digits that no other save uses, the same on all members. Collective. */
    public static String newId(Communicator members) {
        return Consensus.broadcast(
                members,
                0,
                HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()));
    }

    /** Opens a file with a new name that rank 0 has just created. */
    public static FileChannel openShared(Path file) throws IOException {
        try {
            return FileChannel.open(file, WRITE);
        } catch (NoSuchFileException e) {
            throw new IOException(
                    "it does not see the file that rank 0 created in " + folderOf(file)
                            + ". Choose a folder that all ranks share",
                    e);
        }
    }

    static void read(FileChannel file, long offset, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            if (file.read(bytes, offset + bytes.position()) < 0) {
                throw new EOFException("it is cut short after " + file.size() + " bytes");
            }
        }
        bytes.flip();
    }

    public static void write(FileChannel file, long offset, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            file.write(bytes, offset + bytes.position());
        }
        bytes.flip();
    }

    /** Puts a file that is on disk in the place of another, in one step. */
    public static void replace(Path file, Path draft) throws IOException {
        Files.move(draft, file, ATOMIC_MOVE);
        syncFolder(folderOf(file));
    }

    /** A file's name is on disk only once its folder is. */
    public static void syncFolder(Path folder) throws IOException {
        try (FileChannel channel = FileChannel.open(folder)) {
            channel.force(true);
        }
    }

    public static void createFolder(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            createFolder(folderOf(folder));
            Files.createDirectories(folder);
            syncFolder(folderOf(folder));
        }
    }

    static Path folderOf(Path file) {
        return Objects.requireNonNullElse(file.toAbsolutePath().getParent(), file);
    }
}
