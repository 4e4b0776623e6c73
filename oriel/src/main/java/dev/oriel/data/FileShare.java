package dev.oriel.data;

import static dev.oriel.data.Disk.CHUNK_BYTES;

import dev.oriel.Communicator;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.zip.CRC32;

/**
 * The one range of a file that a rank reads or writes. A rank's own box may be spread over the file in short rows, so
 * it takes a contiguous range instead, whose elements it gets from their owners or puts there. Ranges meet at multiples
 * of a chunk, so that no two hosts write to one page or stripe.
 */
final class FileShare {
    private final Communicator members;
    private final FileChannel file;
    private final long fileBytes;
    private final long start;
    private final long end;

    FileShare(Communicator members, FileChannel file, long fileBytes) {
        this.members = members;
        this.file = file;
        this.fileBytes = fileBytes;
        long chunks = Math.ceilDiv(fileBytes, CHUNK_BYTES);
        start = Math.min(fileBytes, Math.ceilDiv(chunks * members.rank(), members.size()) * CHUNK_BYTES);
        end = Math.min(fileBytes, Math.ceilDiv(chunks * (members.rank() + 1), members.size()) * CHUNK_BYTES);
    }

    /** Writes this range of a header and an array to the disk, and returns its share of the file's checksum. */
    long write(byte[] header, BlockArray array) throws IOException {
        CRC32 crc = new CRC32();
        try (Arena arena = members.newArena()) {
            MemorySegment buffer = arena.allocate(Math.min(CHUNK_BYTES, end - start), Long.BYTES);
            for (long at = start; at < end; at += CHUNK_BYTES) {
                MemorySegment chunk = buffer.asSlice(0, Math.min(CHUNK_BYTES, end - at));
                int headerBytes = Math.clamp(header.length - at, 0, (int) chunk.byteSize());
                if (headerBytes > 0) {
                    chunk.copyFrom(MemorySegment.ofArray(header).asSlice(at, headerBytes));
                }
                long first = (at + headerBytes - header.length) / array.type().bytes;
                forEachBox(
                        array,
                        false,
                        first,
                        chunk.asSlice(headerBytes),
                        (storage, memory) -> array.transfers().get(storage.box(), memory, storage));
                ByteBuffer bytes = chunk.asByteBuffer();
                Disk.write(file, at, bytes);
                crc.update(bytes);
            }
        }
        file.force(true);
        return Checksums.shareOf(crc.getValue(), fileBytes - end);
    }

    /** Puts the elements that end in this range into an array. */
    void read(NpyHeader header, BlockArray array) throws IOException {
        ElementType type = array.type();
        long first = Math.max(0, start - header.dataOffset()) / type.bytes;
        long last = Math.max(0, end - header.dataOffset()) / type.bytes;
        try (Arena arena = members.newArena()) {
            MemorySegment buffer = arena.allocate(Math.min(CHUNK_BYTES, (last - first) * type.bytes), Long.BYTES);
            for (long at = first; at < last; at += CHUNK_BYTES / type.bytes) {
                MemorySegment chunk = buffer.asSlice(0, Math.min(CHUNK_BYTES, (last - at) * type.bytes));
                Disk.read(file, header.dataOffset() + at * type.bytes, chunk.asByteBuffer());
                if (!header.order().equals(ByteOrder.nativeOrder())) {
                    ValueLayout value = type.value;
                    MemorySegment.copy(
                            chunk,
                            value.withOrder(header.order()),
                            0,
                            chunk,
                            value,
                            0,
                            chunk.byteSize() / value.byteSize());
                }
                forEachBox(
                        array,
                        header.fortranOrder(),
                        at,
                        chunk,
                        (storage, memory) -> array.transfers().put(storage.box(), memory, storage));
            }
        }
    }

    /** Returns this range's share of the file's checksum. */
    long checksum() throws IOException {
        CRC32 crc = new CRC32();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(Math.min(CHUNK_BYTES, end - start));
            for (long at = start; at < end; at += CHUNK_BYTES) {
                ByteBuffer bytes =
                        buffer.asSlice(0, Math.min(CHUNK_BYTES, end - at)).asByteBuffer();
                Disk.read(file, at, bytes);
                crc.update(bytes);
            }
        }
        return Checksums.shareOf(crc.getValue(), fileBytes - end);
    }

    /** Cuts a run of the file's elements into boxes, at most two for each axis, each with its part of the memory. */
    private static void forEachBox(
            BlockArray array,
            boolean fortranOrder,
            long first,
            MemorySegment run,
            BiConsumer<Storage, MemorySegment> move) {
        ElementType type = array.type();
        long[] shape = array.shape();
        long count = run.byteSize() / type.bytes;
        for (long done = 0; done < count; ) {
            long[] start = new long[shape.length];
            long[] size = new long[shape.length];
            long[] strides = new long[shape.length];
            Arrays.fill(size, 1);
            long stride = 1;
            boolean grows = true;
            for (int i = 0; i < shape.length; i++) {
                int axis = fortranOrder ? i : shape.length - 1 - i;
                strides[axis] = stride;
                start[axis] = (first + done) / stride % shape[axis];
                if (grows) {
                    size[axis] = Math.min(shape[axis] - start[axis], (count - done) / stride);
                    grows = size[axis] == shape[axis];
                }
                stride *= shape[axis];
            }
            Box box = new Box(start, size);
            move.accept(new Storage(type, box, strides), run.asSlice(done * type.bytes));
            done += box.elements();
        }
    }
}
