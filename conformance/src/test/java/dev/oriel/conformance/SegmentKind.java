package dev.oriel.conformance;

import dev.oriel.Communicator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** The kinds of memory that a source or a destination may be. */
public enum SegmentKind {
    BYTE_ARRAY,
    /** NIO refuses this one. */
    LONG_ARRAY,
    DIRECT_BUFFER,
    CONFINED,
    SHARED,
    MISALIGNED,
    MAPPED,
    REGISTERED;

    /** Returns an arena for {@link #allocate}. */
    @SuppressWarnings("MustBeClosedChecker") // The caller closes it.
    public Arena newArena(Communicator world) {
        return switch (this) {
            case SHARED, MAPPED -> Arena.ofShared();
            case REGISTERED -> world.newArena();
            default -> Arena.ofConfined();
        };
    }

    public MemorySegment allocate(Arena arena, int bytes) {
        return switch (this) {
            case BYTE_ARRAY -> MemorySegment.ofArray(new byte[bytes]);
            case LONG_ARRAY ->
                MemorySegment.ofArray(new long[Math.ceilDiv(bytes, 8)]).asSlice(0, bytes);
            case DIRECT_BUFFER -> MemorySegment.ofBuffer(ByteBuffer.allocateDirect(bytes));
            case CONFINED, SHARED, REGISTERED -> arena.allocate(bytes, Long.BYTES);
            case MISALIGNED -> Data.zeros(bytes + 3L).asSlice(3);
            case MAPPED -> mapSparseFile(arena, bytes);
        };
    }

    /** Maps a new file, which takes memory only where it is written to. */
    public static MemorySegment mapSparseFile(Arena arena, long bytes) {
        try (FileChannel file = FileChannel.open(
                Files.createTempFile("oriel-conformance", ""),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            return file.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
