package dev.oriel.data;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.oriel.Communicator;
import dev.oriel.Op;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** The collective steps that write an array as a {@code .npy} file, and read one. */
final class NpyFiles {
    /** What tells a whole file from a damaged one. */
    record Digest(long bytes, long crc) {}

    private NpyFiles() {}

    /** Writes a draft beside the file, and renames it once all of it is on disk. */
    static void save(BlockArray array, Path path) {
        Communicator members = array.members();
        String call = "save " + path;
        array.sync();
        Consensus.requireSame(members, call, "the file " + path.getFileName());
        Path[] file = {path};
        Consensus.everywhere(members, call, () -> file[0] = replaceable(path));
        Path draft = Disk.folderOf(file[0]).resolve(".oriel-" + Disk.newId(members) + ".tmp");
        try {
            write(array, draft, call);
            Consensus.onFirst(members, call, () -> Disk.replace(file[0], draft));
        } catch (RuntimeException failure) {
            try {
                Files.deleteIfExists(draft);
            } catch (IOException e) {
                failure.addSuppressed(e);
            }
            throw failure;
        }
    }

    static void load(BlockArray array, Path file) {
        String call = "load " + file;
        array.sync();
        requireFit(array, file, call);
        read(array, file, call);
    }

    /** Creates a file that holds a synchronised array. */
    static Digest write(BlockArray array, Path file, String call) {
        Communicator members = array.members();
        byte[] header = NpyHeader.encode(array.type().numpyCode, array.shape());
        long bytes = header.length + Box.whole(array.shape()).elements() * array.type().bytes;
        Consensus.onFirst(
                members, call, () -> FileChannel.open(file, CREATE_NEW, WRITE).close());
        long[] crc = {0};
        Consensus.everywhere(members, call, () -> {
            try (FileChannel channel = Disk.openShared(file)) {
                crc[0] = new FileShare(members, channel, bytes).write(header, array);
            }
        });
        return new Digest(bytes, members.allReduce(crc[0], Op.BIT_XOR));
    }

    /** Throws unless all members see the same file, and that holds an array like this one. */
    static void requireFit(BlockArray array, Path file, String call) {
        Communicator members = array.members();
        long[] own = new long[2];
        Consensus.everywhere(members, call, () -> {
            try (FileChannel channel = open(members, file)) {
                NpyHeader.read(channel, array.type(), array.shape());
                own[0] = channel.size();
                own[1] = Files.getLastModifiedTime(file).toMillis();
            }
        });
        long[] first = own.clone();
        members.broadcast(0, MemorySegment.ofArray(first));
        Consensus.everywhere(members, call, () -> {
            if (own[0] != first[0] || own[1] != first[1]) {
                throw new IOException("its size or time differs from that of rank 0's file."
                        + " Name one file, in a folder that all ranks share");
            }
        });
    }

    /** Fills a synchronised array, and synchronises it again. */
    static void read(BlockArray array, Path file, String call) {
        Communicator members = array.members();
        Consensus.everywhere(members, call, () -> {
            try (FileChannel channel = open(members, file)) {
                NpyHeader header = NpyHeader.read(channel, array.type(), array.shape());
                // NumPy ignores what follows the array, such as a second one.
                long bytes = header.dataOffset() + Box.whole(array.shape()).elements() * array.type().bytes;
                new FileShare(members, channel, bytes).read(header, array);
            }
        });
        array.sync();
    }

    /** Reads all of a file, a share on each member. */
    static Digest digestOf(Communicator members, Path file, String call) {
        long[] bytesAndCrc = new long[2];
        Consensus.everywhere(members, call, () -> {
            try (FileChannel channel = open(members, file)) {
                bytesAndCrc[0] = channel.size();
                bytesAndCrc[1] = new FileShare(members, channel, channel.size()).checksum();
            }
        });
        return new Digest(bytesAndCrc[0], members.allReduce(bytesAndCrc[1], Op.BIT_XOR));
    }

    static FileChannel open(Communicator members, Path file) throws IOException {
        try {
            requireRegular(file);
            return FileChannel.open(file);
        } catch (NoSuchFileException e) {
            throw members.rank() == 0
                    ? e
                    : new IOException(file + " does not exist for it. Do all ranks share the folder?", e);
        }
    }

    /** Follows a link, which a rename would replace. */
    private static Path replaceable(Path path) throws IOException {
        if (Files.exists(path)) {
            requireRegular(path);
            return path.toRealPath();
        }
        if (!Files.isDirectory(Disk.folderOf(path))) {
            throw new IOException("it finds no folder " + Disk.folderOf(path) + ". Create one that all ranks share");
        }
        return path;
    }

    /** Opening a pipe would wait for ever, and a rename would destroy a device. */
    private static void requireRegular(Path file) throws IOException {
        if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
            throw new IOException(file + " is not a regular file");
        }
    }
}
