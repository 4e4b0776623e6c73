package dev.oriel.conformance.window;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.SegmentKind;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;

/** What sets exposed and dynamic windows apart. Other tests run their operations through {@link WindowKind}. */
class ExposedWindowTest {
    @OnEveryTransport(ranks = {1, 2, 3})
    void anyNativeSharedMemoryCanBeExposed(Communicator world) {
        for (SegmentKind kind : EnumSet.complementOf(
                EnumSet.of(SegmentKind.BYTE_ARRAY, SegmentKind.LONG_ARRAY, SegmentKind.CONFINED))) {
            try (Arena arena = kind.newArena(world)) {
                MemorySegment memory = fill(kind.allocate(arena, 20_000 + world.rank()), world.rank());
                try (Window window = world.expose(memory)) {
                    assertEquals(memory.address(), window.local().address());
                    assertEquals(20_000 + next(world), window.sizeOf(next(world)));
                    assertEquals(
                            world.size() == 1, window.segmentOf(next(world)).isPresent());
                    MemorySegment got = zeros(10_000);
                    window.fence();
                    window.get(next(world), 0, got);
                    window.put(next(world), 10_000, pattern(9, 10_000));
                    window.fence();
                    assertPattern(next(world), got);
                    window.free();
                }
                assertPattern(9, memory.asSlice(10_000, 10_000));
            }
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void heapConfinedAndReadOnlyMemoryAreRefused(Communicator world) {
        try (Arena arena = Arena.ofConfined();
                DynamicWindow window = world.dynamic()) {
            MemorySegment confined = arena.allocate(8);
            for (MemorySegment memory : List.of(MemorySegment.ofArray(new long[1]), confined, zeros(8).asReadOnly())) {
                assertThrows(IllegalArgumentException.class, () -> world.expose(memory));
                assertThrows(IllegalArgumentException.class, () -> window.attach(memory));
            }
            assertMentions(assertThrows(IllegalArgumentException.class, () -> world.expose(confined)), "Arena");
            assertMentions(assertThrows(IllegalArgumentException.class, () -> window.attach(confined)), "Arena");
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void someRanksMayExposeNothing(Communicator world) {
        try (Window window = world.expose(world.rank() == 0 ? longs(3) : MemorySegment.NULL)) {
            window.fence();
            assertEquals(3, window.get(0, 0, JAVA_LONG));
            assertThrows(IndexOutOfBoundsException.class, () -> window.get(1, 0, JAVA_LONG));
            window.fence();
        }
    }

    @OnEveryTransport(ranks = {1, 2})
    void offsetsOfAttachedMemoryAreNonzeroSmallAndNeverReused(Communicator world) {
        try (DynamicWindow window = world.dynamic()) {
            assertEquals(0, window.local().byteSize());
            MemorySegment memory = zeros(100);
            Set<Long> offsets = new HashSet<>();
            for (int i = 0; i < Scale.down(100); i++) {
                long offset = window.attach(memory);
                assertTrue(offset > 0 && offset < 1L << 40 && offsets.add(offset), "offset " + offset);
                assertThrows(IllegalArgumentException.class, () -> window.detach(offset + 8));
                window.detach(offset);
                assertThrows(IllegalArgumentException.class, () -> window.detach(offset));
            }
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void memoryCanBeAttachedDuringAnEpoch(Communicator world) {
        try (DynamicWindow window = world.dynamic()) {
            List<MemorySegment> parts = new ArrayList<>();
            try (var _ = window.lockAll()) {
                for (int i = 0; i < 20; i++) {
                    parts.add(zeros(8 + 1000L * i));
                    long remote = offsetAtNext(world, window.attach(parts.getLast()));
                    window.put(next(world), remote, pattern(i, 8 + 1000L * i));
                }
            }
            window.free();
            for (int i = 0; i < 20; i++) {
                assertPattern(i, parts.get(i));
            }
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {1, 2, 3})
    void aMissOfAttachedMemoryThrowsByTheFlushAndChangesNothing(Communicator world) {
        int target = next(world);
        try (DynamicWindow window = world.dynamic()) {
            MemorySegment kept = zeros(64);
            MemorySegment gone = zeros(64);
            long detached = window.attach(gone);
            long remoteKept = offsetAtNext(world, window.attach(kept));
            long remoteGone = offsetAtNext(world, detached);
            try (var _ = window.lockAll()) {
                assertEquals(0, window.get(target, remoteGone, JAVA_LONG));
                world.barrier();
                window.detach(detached);
                world.barrier();
                List<Runnable> misses = new ArrayList<>(List.of(
                        () -> window.put(target, remoteKept + 8, pattern(1, 64)),
                        () -> window.put(target, remoteKept, pattern(1, 200_000)),
                        () -> window.accumulate(target, remoteKept, pattern(1, 200_000), JAVA_LONG, Op.SUM),
                        () -> window.put(
                                target, remoteKept, Datatype.vector(2, 1, 8, Datatype.of(JAVA_LONG)), longs(1, 1))));
                for (long offset : new long[] {0, remoteGone, remoteKept + 64, 1L << 39}) {
                    misses.add(() -> window.put(target, offset, longs(1)));
                    misses.add(() -> window.get(target, offset, zeros(8)));
                    misses.add(() -> window.fetchAndOp(target, offset, JAVA_LONG, 1, Op.SUM));
                }
                for (int i = 0; i < misses.size(); i++) {
                    Runnable miss = misses.get(i);
                    assertThrows(
                            IndexOutOfBoundsException.class,
                            () -> {
                                miss.run();
                                window.flush(target);
                            },
                            "miss " + i);
                }
                window.put(target, remoteKept + 56, JAVA_LONG, 2);
            }
            assertThrows(IndexOutOfBoundsException.class, () -> {
                try (var _ = window.lockShared(target)) {
                    window.put(target, remoteGone, JAVA_LONG, 1);
                }
            });
            window.free();
            assertLongs(kept, 0, 0, 0, 0, 0, 0, 0, 2);
            assertZero(gone);
        }
    }

    private static long offsetAtNext(Communicator world, long mine) {
        MemorySegment theirs = zeros(8);
        world.send(previous(world), 0, longs(mine));
        world.receive(next(world), 0, theirs);
        return theirs.get(JAVA_LONG, 0);
    }
}
