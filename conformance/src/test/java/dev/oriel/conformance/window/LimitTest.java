package dev.oriel.conformance.window;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.OrielTimeoutException;
import dev.oriel.RankFailedException;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import org.junit.jupiter.api.Tag;

/** Inputs at the edge of what a window takes. */
class LimitTest {
    @OnEveryTransport(ranks = {1, 3})
    void aWindowKnowsItsRankAndSize(Communicator world) {
        try (Communicator reversed = world.split(0, -world.rank());
                Window window = reversed.allocate(0)) {
            assertEquals(last(world) - world.rank(), window.rank());
            assertEquals(world.size(), window.size());
        }
    }

    @OnEveryTransport(ranks = {2})
    void theMostNegativeTimeoutIsOverAtOnce(Communicator world) {
        Duration least = Duration.ofSeconds(Long.MIN_VALUE);
        try (Window window = world.allocate(0)) {
            assertThrows(OrielTimeoutException.class, () -> window.awaitSignal(0, 1, least));
            Request request = world.receiveAsync(next(world), 0, zeros(8));
            assertThrows(OrielTimeoutException.class, () -> request.await(least));
            assertTrue(request.cancel());
            window.free();
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void aPutThatOverrunsAnAttachmentIsReportedWithItsOwnSize(Communicator world) {
        try (DynamicWindow window = world.dynamic()) {
            MemorySegment offset = longs(window.attach(zeros(32_768)));
            world.broadcast(0, offset);
            try (var _ = window.lockShared(0)) {
                assertMentions(
                        assertThrows(IndexOutOfBoundsException.class, () -> {
                            window.put(0, offset.get(JAVA_LONG, 0), zeros(36_864));
                            window.flush(0);
                        }),
                        "36864");
            }
            window.free();
        }
    }

    @OnEveryTransport(
            ranks = {1},
            fabrics = Fabric.SHM)
    void attachingAndDetachingGoesOnForEver(Communicator world) {
        try (DynamicWindow window = world.dynamic();
                Arena arena = Arena.ofShared()) {
            MemorySegment memory = arena.allocate(128 << 20);
            for (int i = 0; i < 9000; i++) {
                long offset = window.attach(memory);
                assertTrue(offset > 0 && offset < 1L << 40);
                window.detach(offset);
            }
        }
    }

    /** The polling thread reaches confined memory through a view, which must still be known to map a file. */
    @Tag("slow")
    @Tag(Scale.RACY)
    @OnEveryTransport(ranks = 2)
    void aConfinedMappingThatIsCutFailsTheCallsThatTouchItAndNoRank(Communicator world) throws IOException {
        Path path = Files.createTempFile("confined", null);
        try (FileChannel file = FileChannel.open(
                        path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
                Arena arena = Arena.ofConfined();
                Window window = world.allocate(1 << 20)) {
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20, arena);
            file.truncate(0);
            for (int bytes : new int[] {8, 4096, 1 << 20}) {
                MemorySegment cut = mapped.asSlice(0, bytes);
                MemorySegment data = world.rank() == 0 ? cut : zeros(bytes);
                // Often enough to be compiled, since compiled code throws for a fault only later.
                for (int round = 0; round < (bytes == 8 ? Scale.down(2000) : 3); round++) {
                    Request send = world.sendAsync(next(world), 0, zeros(bytes));
                    assertThrows(IllegalStateException.class, () -> world.receive(previous(world), 0, cut));
                    send.await();
                }
                try (var _ = window.lockAll(Assertion.NO_CHECK)) {
                    assertFails(window, next(world), () -> window.get(next(world), 0, cut));
                }
                // Often enough that the other's revocation comes while rank 0 is still in the call check.
                for (int round = 0; round < Scale.down(200); round++) {
                    try (Communicator copy = world.duplicate()) {
                        // A member whose operands cannot be read at all has not made the call, so it leaves.
                        Class<? extends RuntimeException> expected =
                                world.rank() == 0 ? IllegalStateException.class : OrielException.class;
                        assertInstanceOf(
                                expected,
                                assertThrows(
                                        RuntimeException.class, () -> copy.allReduce(data, data, JAVA_LONG, Op.SUM)));
                    }
                }
            }
            assertEquals(world.size(), world.allReduce(1, Op.SUM));
        }
    }

    @Tag(Scale.RACY)
    @OnEveryTransport(ranks = {2, 3})
    void aMappedFileThatIsCutFailsTheCallsThatTouchItAndNoRank(Communicator world) throws IOException {
        Path path = Files.createTempFile("window", null);
        try (FileChannel file = FileChannel.open(
                        path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
                Arena arena = Arena.ofShared()) {
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20, arena);
            int target = next(world);
            try (Window window = world.expose(mapped);
                    Window sound = world.allocate(1 << 20)) {
                file.truncate(0);
                world.barrier();
                for (int bytes : new int[] {8, 1 << 20}) {
                    try (var _ = window.lockAll(Assertion.NO_CHECK);
                            var _ = sound.lockAll(Assertion.NO_CHECK)) {
                        assertFails(window, target, () -> window.put(target, 0, zeros(bytes)));
                        assertFails(window, target, () -> window.get(target, 0, zeros(bytes)));
                        assertFails(
                                window, target, () -> window.accumulate(target, 0, zeros(bytes), JAVA_LONG, Op.SUM));
                        assertFails(sound, target, () -> sound.put(target, 0, mapped.asSlice(0, bytes)));
                        assertFails(sound, target, () -> sound.get(target, 0, mapped.asSlice(0, bytes)));
                    }
                }
                window.free();
            }
            for (int bytes : new int[] {8, 1 << 20}) {
                Request receive = world.receiveAsync(previous(world), 0, mapped.asSlice(0, bytes));
                world.send(target, 0, zeros(bytes));
                assertThrows(IllegalStateException.class, receive::await);
                if (world.rank() == 0) {
                    assertThrows(IllegalStateException.class, () -> world.send(1, 1, mapped.asSlice(0, 8)));
                }
            }
            assertEquals(world.size(), world.allReduce(1, Op.SUM));
        }
    }

    private static void assertFails(Window window, int target, Runnable operation) {
        Throwable thrown = assertThrows(Throwable.class, () -> {
            operation.run();
            window.flush(target);
        });
        assertFalse(thrown instanceof RankFailedException, thrown::toString);
    }
}
