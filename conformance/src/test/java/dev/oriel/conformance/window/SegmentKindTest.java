package dev.oriel.conformance.window;

import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.SegmentKind;
import dev.oriel.conformance.WindowKind;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

/** Any segment may be a source or a destination. */
class SegmentKindTest {
    private volatile MemorySegment hugePart;

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {1, 2, 3})
    void everyKindIsASourceAndADestination(Communicator world) {
        int large = Scale.isSlow() ? 70_000 : 300_000;
        int target = next(world);
        WindowKind.forEach(world, large, opened -> {
            Window window = opened.window();
            long base = opened.base(target);
            try (var _ = window.lockAll()) {
                for (SegmentKind kind : SegmentKind.values()) {
                    for (int bytes : new int[] {24, large}) {
                        try (Arena arena = kind.newArena(world)) {
                            MemorySegment source = fill(
                                            kind.allocate(arena, bytes),
                                            kind.name().hashCode())
                                    .asReadOnly();
                            MemorySegment result = kind.allocate(arena, bytes);
                            window.put(target, base, source);
                            window.flush(target);
                            window.getAccumulate(target, base, source, result, JAVA_LONG, Op.BIT_XOR);
                            window.flush(target);
                            assertSameBytes(source, result, kind);
                            window.get(target, base, result);
                            window.flush(target);
                            assertSameBytes(zeros(bytes), result, kind);
                        }
                    }
                }
            }
        });
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aConfinedSegmentIsFinishedWithBeforeTheCallReturns(Communicator world) {
        int bytes = Scale.down(400_000);
        try (Window window = world.allocate(2L * bytes)) {
            window.fence();
            try (Arena arena = Arena.ofConfined()) {
                window.put(next(world), 0, fill(arena.allocate(bytes), 1));
                window.accumulateAsync(next(world), bytes, fill(arena.allocate(bytes), 2), JAVA_BYTE, Op.SUM);
            }
            window.fence();
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment got = arena.allocate(bytes);
                window.get(next(world), 0, got);
                assertPattern(1, got);
                Request get = window.getAsync(next(world), bytes, got);
                assertPattern(2, got);
                assertTrue(get.test());
            }
            window.fence();
        }
    }

    /** Filling this much memory takes seconds, so one job serves for all: each origin has another route to rank 0. */
    @Tag("slow")
    @Tag(Scale.RACY)
    @Tag(Scale.FULL_SPEED_ONLY)
    @OnEveryTransport(ranks = 4, fabrics = Fabric.MIXED, seconds = 300)
    void aWindowOfEightGigabytesWorksOrIsRefusedOnAll(Communicator world) {
        Window window;
        try {
            window = world.allocate(world.rank() == 0 ? 8_500_000_000L : 0);
        } catch (OutOfResourcesException refused) {
            assertEquals(world.size(), world.allReduce(1, Op.SUM));
            assumeTrue(false, "all ranks were refused, so large offsets go untested: " + refused.getMessage());
            return;
        }
        try (window) {
            if (world.rank() == 0) {
                hugePart = window.local();
            }
            for (int origin : new int[] {1, 2, 3}) {
                assertFarOffsetsWork(window, origin, world.rank());
                assertOneTransferMayExceedTwoGibibytes(window, origin, world.rank());
            }
            window.free();
        }
    }

    private void assertFarOffsetsWork(Window window, int origin, int self) {
        long[] offsets = {(1L << 31) - 40_000, (1L << 32) - 40_000, (3L << 31) + 8, window.sizeOf(0) - 80_000};
        window.fence();
        if (self == origin) {
            for (long offset : offsets) {
                window.put(0, offset, pattern(offset + origin, 80_000));
                window.accumulate(0, offset - 8, JAVA_LONG, offset + origin, Op.REPLACE);
            }
        }
        window.fence();
        if (self == origin) {
            MemorySegment got = zeros(8L * offsets.length);
            long[] before = Arrays.stream(offsets).map(offset -> offset - 8).toArray();
            window.getAsync(0, 0, Datatype.indexedInBytes(new long[] {1, 1, 1, 1}, before, Datatype.of(JAVA_LONG)), got)
                    .await();
            assertLongs(
                    got, Arrays.stream(offsets).map(offset -> offset + origin).toArray());
            for (long offset : offsets) {
                assertPattern(offset + origin, hugePart.asSlice(offset, 80_000));
            }
        }
    }

    /** The ranks are threads, so the origin can use the start of the target's part as its source. */
    private void assertOneTransferMayExceedTwoGibibytes(Window window, int origin, int self) {
        long bytes = (1L << 31) + 70_000;
        long offset = 1L << 32;
        long[] marks = {0, (1L << 30) - 100, (1L << 31) - 100, bytes - 200};
        window.fence();
        if (self == origin) {
            Arrays.stream(marks).forEach(mark -> fill(hugePart.asSlice(mark, 200), mark + origin));
            window.put(0, offset, hugePart.asSlice(0, bytes));
        }
        window.fence();
        Arrays.stream(marks).forEach(mark -> assertPattern(mark + origin, hugePart.asSlice(offset + mark, 200)));
    }

    /** A container's {@code /dev/shm} holds 64 MiB, and a write past that raises SIGBUS. */
    @Tag(Scale.FULL_SPEED_ONLY)
    @OnEveryTransport(ranks = 2)
    void aWindowDoesNotDependOnDevShm(Communicator world) throws IOException {
        int bytes = 72 << 20;
        try (Window window = world.allocate(world.rank() == 1 ? bytes : 0)) {
            window.fence();
            MemorySegment block = pattern(1, 1 << 20);
            for (long offset = 0; world.rank() == 0 && offset < bytes; offset += block.byteSize()) {
                window.put(1, offset, block);
            }
            window.fence();
            assertEquals(block.get(JAVA_LONG, block.byteSize() - 8), window.get(1, bytes - 8, JAVA_LONG));
            assertFalse(Files.readString(Path.of("/proc/self/maps")).contains("/dev/shm"));
            window.fence();
        }
    }
}
