package dev.oriel.data.file;

import static dev.oriel.data.file.Disk.CHUNK_BYTES;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.oriel.data.file.NpyFiles.Digest;
import dev.oriel.ffm.jdk.Buffers;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.Path;
import java.util.zip.CRC32;

/** One rank's own data in a checkpoint on disk: a {@code .npy} file of bytes, with a header of version 1. */
public record PartFile(MemorySegment contents, Digest digest) {
    private static final int TEXT_LENGTH_OFFSET = 8;
    private static final int ALIGNMENT_BYTES = 64;

    public static Digest write(Path path, MemorySegment data) throws IOException {
        byte[] header = NpyHeader.encode("u1", new long[] {data.byteSize()});
        CRC32 crc = new CRC32();
        crc.update(header);
        try (AsynchronousFileChannel file = AsynchronousFileChannel.open(path, CREATE_NEW, WRITE);
                Arena arena = Arena.ofShared()) {
            Disk.write(file, 0, ByteBuffer.wrap(header));
            // Not every segment can be seen as a ByteBuffer.
            MemorySegment buffer = arena.allocate(Math.min(CHUNK_BYTES, data.byteSize()));
            for (long at = 0; at < data.byteSize(); at += CHUNK_BYTES) {
                MemorySegment chunk = chunkOf(data, at);
                Buffers.copyOrThrow(chunk, 0, buffer, 0, chunk.byteSize());
                ByteBuffer bytes = buffer.asSlice(0, chunk.byteSize()).asByteBuffer();
                Disk.write(file, header.length + at, bytes);
                crc.update(bytes);
            }
            file.force(true);
        }
        return new Digest(header.length + data.byteSize(), crc.getValue());
    }

    public static PartFile read(AsynchronousFileChannel file, Arena arena) throws IOException {
        MemorySegment contents = arena.allocate(file.size(), ALIGNMENT_BYTES);
        CRC32 crc = new CRC32();
        for (long at = 0; at < contents.byteSize(); at += CHUNK_BYTES) {
            ByteBuffer bytes = chunkOf(contents, at).asByteBuffer();
            Disk.read(file, at, bytes);
            crc.update(bytes);
        }
        return new PartFile(contents, new Digest(contents.byteSize(), crc.getValue()));
    }

    /** The data after the header. Verify the digest first, since this trusts the header. */
    public MemorySegment data() {
        short textBytes = contents.get(JAVA_SHORT_UNALIGNED.withOrder(LITTLE_ENDIAN), TEXT_LENGTH_OFFSET);
        return contents.asSlice(TEXT_LENGTH_OFFSET + Short.BYTES + textBytes).asReadOnly();
    }

    private static MemorySegment chunkOf(MemorySegment data, long at) {
        return data.asSlice(at, Math.min(CHUNK_BYTES, data.byteSize() - at));
    }
}
