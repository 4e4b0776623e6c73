package dev.oriel.ffm.jdk;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BuffersTest {
    /** A multiple of every page size. */
    private static final long PAGE_BYTES = 64 << 10;

    @Test
    void everyKindOfNativeSegmentHasTheOneClass(@TempDir Path folder) throws IOException {
        try (Arena confined = Arena.ofConfined();
                Arena shared = Arena.ofShared();
                FileChannel file = FileChannel.open(folder.resolve("file"), CREATE_NEW, READ, WRITE)) {
            for (MemorySegment segment : List.of(
                    confined.allocate(8),
                    shared.allocate(8).asSlice(4).asReadOnly(),
                    Arena.ofAuto().allocate(8),
                    Buffers.viewOf(confined.allocate(8)),
                    MemorySegment.ofBuffer(ByteBuffer.allocateDirect(8)),
                    file.map(FileChannel.MapMode.READ_WRITE, 0, 8, shared))) {
                assertTrue(Buffers.areNative(segment, segment), segment::toString);
                assertSame(segment, Buffers.asNative(segment));
                assertFalse(Buffers.areNative(segment, MemorySegment.ofArray(new byte[8])));
            }
        }
    }

    /** Only compiled code delays the error, so the rounds go on while the JIT works. */
    @Test
    void theErrorOfAFaultIsThrownAtOnce(@TempDir Path folder) throws IOException {
        try (Arena arena = Arena.ofShared();
                FileChannel file = FileChannel.open(folder.resolve("file"), CREATE_NEW, READ, WRITE)) {
            MemorySegment mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, 2 * PAGE_BYTES, arena);
            file.truncate(PAGE_BYTES);
            for (MemorySegment segment : List.of(mapping, Buffers.viewOf(mapping))) {
                for (int round = 0; round < 50; round++) {
                    for (int i = 0; i < 20_000; i++) {
                        assertFalse(faults(segment, 0));
                    }
                    assertTrue(faults(segment, PAGE_BYTES));
                }
            }
        }
    }

    private static boolean faults(MemorySegment segment, long offset) {
        try {
            segment.set(JAVA_LONG, offset, 1);
            Buffers.throwIfFaulted(segment);
            return false;
        } catch (InternalError fault) {
            return true;
        }
    }
}
