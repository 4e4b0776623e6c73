package dev.oriel.conformance.check;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.longs;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the checker keeps does not grow with the calls that a program never awaits, receives or flushes. */
@Tag(Scale.FULL_SPEED_ONLY)
class MemoryTest {
    /** One more than the checker's largest limit, so that each round ends with its tables equally full. */
    private static final int CALLS = 8193;

    @Tag("slow")
    @Test
    void callsThatAreNeverAwaitedKeepNothing() throws IOException {
        // The serial collector otherwise leaves some garbage in place, and counts it as used.
        Launch.on(Fabric.SHM, 1)
                .options("--check")
                .jvmFlags("-XX:+UseSerialGC", "-XX:MarkSweepAlwaysCompactCount=1")
                .withinSeconds(180)
                .run(Careless.class);
    }

    record Careless() implements RankProgram {
        @Override
        public void run(Communicator world) {
            assertFlat("sends and receives", i -> {
                var _ = world.receiveAsync(0, i, word());
                var _ = world.sendAsync(0, i, word());
                // Lets the message arrive, so that none waits in a buffer when the heap is measured.
                var _ = world.tryProbe(0, i);
            });
            try (Window window = world.allocate(8);
                    var _ = window.lockAll()) {
                assertFlat("accumulates", _ -> window.accumulateAsync(0, 0, word(), JAVA_LONG, Op.SUM));
            }
            try (DynamicWindow window = world.dynamic()) {
                assertFlat("attachments", _ -> {
                    try (Arena arena = Arena.ofShared()) {
                        window.attach(arena.allocate(8));
                    }
                });
            }
        }
    }

    @Tag("slow")
    @Test
    void norDoTheyKeepTheProgramsArrays(@TempDir Path folder) throws IOException {
        Launch.on(Fabric.SHM, 1)
                .options("--check", "--profile", folder.toString())
                .jvmFlags("-Xmx48m")
                .run(Wasteful.class);
    }

    record Wasteful() implements RankProgram {
        private static final int BYTES = 1 << 19;

        @Override
        public void run(Communicator world) {
            try (Window window = world.allocate(BYTES);
                    var _ = window.lockAll()) {
                for (int i = 0; i < 110; i++) {
                    var _ = world.receiveAsync(0, 0, MemorySegment.ofArray(new byte[BYTES]));
                    world.sendAsync(0, 0, MemorySegment.ofArray(new byte[BYTES]));
                    MemorySegment source = MemorySegment.ofArray(new long[BYTES / 8]);
                    window.accumulate(0, 0, source, JAVA_LONG, Op.SUM);
                    var _ = world.allReduceAsync(source, MemorySegment.ofArray(new byte[BYTES]), JAVA_LONG, Op.SUM);
                    world.sendReceive(0, word(), 0, word(), 1);
                    world.barrier();
                }
            }
        }
    }

    @Test
    void aMessageWhoseAnnouncementWasDroppedStillOrdersItsReceiver() {
        CountDownLatch flooded = new CountDownLatch(1);
        Checked.assertClean(Fabric.SHM, 2, world -> {
            try (Window window = world.allocate(8);
                    var _ = window.lockAll()) {
                if (world.rank() == 0) {
                    window.put(1, 0, JAVA_LONG, 1);
                    window.flush(1);
                    for (int tag = 0; tag < CALLS; tag++) {
                        world.send(1, tag, MemorySegment.NULL);
                    }
                    // The flush returns once rank 1's checker has read all earlier announcements.
                    window.get(1, 0, JAVA_LONG);
                    window.flush(1);
                    flooded.countDown();
                } else {
                    flooded.await();
                    world.receive(0, 0, MemorySegment.NULL);
                    window.get(1, 0, JAVA_LONG);
                }
            }
        });
    }

    @Test
    void aNewRequestIsStillWatchedAfterManyOldOnes() {
        assertMentions(
                Checked.finding(Fabric.SHM, 1, world -> {
                    for (int i = 0; i < 4200; i++) {
                        var _ = world.sendAsync(0, 0, word());
                        world.receive(0, 0, word());
                    }
                    MemorySegment source = longs(1);
                    Request send = world.sendAsync(0, 0, source);
                    world.receive(0, 0, source);
                    send.await();
                }),
                "still reads them");
    }

    private static void assertFlat(String what, IntConsumer call) {
        long[] used = new long[2];
        for (int round = 0; round < used.length; round++) {
            for (int i = 0; i < CALLS; i++) {
                call.accept(round * CALLS + i);
            }
            System.gc();
            // As the collection left it, since other threads go on allocating.
            used[round] = ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getType() == MemoryType.HEAP)
                    .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                    .sum();
        }
        assertTrue(
                used[1] - used[0] < 40L * CALLS, () -> what + " keep " + (used[1] - used[0]) / CALLS + " bytes each");
    }

    private static MemorySegment word() {
        return MemorySegment.ofArray(new long[1]);
    }
}
