package dev.oriel.data.file;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.oriel.Communicator;
import dev.oriel.data.common.Consensus;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;

/**
 * File operations for data that must survive a crash.
 *
 * <p>Files are opened as asynchronous channels, because an interrupt would close a plain one in the middle of a load or
 * of a commit. So no buffer here may be confined to a thread.
 */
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

    /**
     * Lets this host see what others have done to an absolute folder, and to those above it. An NFS client caches
     * directory entries, missing ones too, and revalidates them with the server when their folder is opened.
     */
    public static void refresh(Path folder) {
        Path parent = folder.getParent();
        if (parent != null) {
            refresh(parent);
        }
        try {
            if (Files.isDirectory(folder)) {
                AsynchronousFileChannel.open(folder).close();
            }
        } catch (IOException e) {
            // Some folders can be entered but not read. Any other fault shows when the folder is used.
        }
    }

    /** Opens a file with a new name that rank 0 has just created. */
    public static AsynchronousFileChannel openShared(Path file) throws IOException {
        refresh(folderOf(file));
        try {
            return AsynchronousFileChannel.open(file, WRITE);
        } catch (NoSuchFileException e) {
            throw new IOException(
                    "it does not see the file that rank 0 created in " + folderOf(file)
                            + ". Choose a folder that all ranks share",
                    e);
        }
    }

    static void read(AsynchronousFileChannel file, long offset, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            if (await(file.read(bytes, offset + bytes.position())) < 0) {
                throw new EOFException("it is cut short after " + file.size() + " bytes");
            }
        }
        bytes.flip();
    }

    public static void write(AsynchronousFileChannel file, long offset, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            var _ = await(file.write(bytes, offset + bytes.position()));
        }
        bytes.flip();
    }

    /** Atomically replaces a file with a draft that has been synced to disk. */
    static void replace(Path file, Path draft) throws IOException {
        Object inode = inodeOf(draft);
        try {
            Files.move(draft, file, ATOMIC_MOVE);
        } catch (NoSuchFileException e) {
            // An NFS client repeats a request whose answer was lost, and by then the draft has its new name.
            refresh(folderOf(file));
            if (!Files.exists(file) || !inodeOf(file).equals(inode)) {
                throw e;
            }
        }
        syncFolder(folderOf(file));
    }

    /** A file's name is on disk only once its folder is. Where a folder cannot be synced, this does nothing. */
    public static void syncFolder(Path folder) throws IOException {
        try (AsynchronousFileChannel channel = AsynchronousFileChannel.open(folder)) {
            channel.force(true);
        } catch (AccessDeniedException e) {
            // Only a folder that can be read can be synced.
        } catch (IOException e) {
            if (!meansCannotSync(e)) {
                throw e;
            }
        }
    }

    /** Changes nothing if they are equal, since some file systems refuse any change of mode. */
    public static void copyPermissions(Path from, Path to) throws IOException {
        Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(from);
        if (!permissions.equals(Files.getPosixFilePermissions(to))) {
            Files.setPosixFilePermissions(to, permissions);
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

    /** Waits uninterruptibly, and then restores the interrupt flag. */
    private static int await(Future<Integer> transfer) throws IOException {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return transfer.get();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static Object inodeOf(Path file) throws IOException {
        return Objects.requireNonNullElse(
                Files.readAttributes(file, BasicFileAttributes.class).fileKey(), file);
    }

    /**
     * The JDK gives {@code EINVAL} only as a text in the user's language. Syncing {@code /dev/null} yields that text.
     */
    private static boolean meansCannotSync(IOException failure) {
        try (AsynchronousFileChannel device = AsynchronousFileChannel.open(Path.of("/dev/null"))) {
            device.force(true);
            return false;
        } catch (IOException invalid) {
            return invalid.getMessage() != null && invalid.getMessage().equals(failure.getMessage());
        }
    }
}
