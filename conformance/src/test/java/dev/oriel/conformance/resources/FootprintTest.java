package dev.oriel.conformance.resources;

import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a rank costs its process. */
@Tag(Scale.FULL_SPEED_ONLY)
class FootprintTest {
    @Tag("slow")
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selectedForPairsOfProcesses")
    void aGibibyteEachWayAndFloodsFitASmallHeap(Fabric fabric) throws IOException {
        Launch.on(fabric, 2).optimised().jvmFlags("-Xmx64m").withinSeconds(120).run(Floods.class);
    }

    /** The simulated NIC joins only threads, so both ranks and the NIC share the one small heap. */
    @Tag("slow")
    @Test
    void theyAlsoFitOnTheSimulatedNic() throws IOException {
        assumeTrue(
                Fabric.selected().contains(Fabric.RDMA) && !Fabric.hasRealDevice(),
                "the simulated NIC is not selected");
        Launch.on(Fabric.SHM, 1)
                .optimised()
                .jvmFlags("-Xmx64m")
                .withinSeconds(180)
                .run(FloodsSimulated.class);
    }

    record FloodsSimulated() implements RankProgram {
        @Override
        public void run(Communicator alone) {
            Job.on(Fabric.RDMA, 2).withinSeconds(150).run(new Floods());
        }
    }

    record Floods() implements RankProgram {
        @Override
        public void run(Communicator world) {
            int peer = next(world);
            try (Arena arena = Arena.ofShared();
                    Window window = world.allocate(8)) {
                MemorySegment source = fill(arena.allocate(1L << 30, 8), world.rank());
                MemorySegment destination = arena.allocate(1L << 30, 8);
                MemorySegment got = arena.allocate(8 * 260_000L, 8);
                window.local().set(JAVA_LONG, 0, 7);
                window.fence();
                Request send = world.sendAsync(peer, 0, source);
                Request receive = world.receiveAsync(peer, 0, destination);
                for (long offset = 0; offset < got.byteSize(); offset += 8) {
                    window.get(peer, 0, got.asSlice(offset, 8));
                }
                window.fence();
                Request.awaitAll(send, receive);
                assertPattern(peer, destination);
                assertTrue(got.elements(JAVA_LONG).allMatch(value -> value.get(JAVA_LONG, 0) == 7));

                assertUnreceivedMessagesStayAtTheirSender(world, source.asSlice(0, 16_000));
            }
        }

        private static void assertUnreceivedMessagesStayAtTheirSender(Communicator world, MemorySegment message) {
            int count = 20_000;
            long before = residentBytes();
            Request[] sends = new Request[count];
            Arrays.setAll(sends, _ -> world.sendAsync(next(world), 1, message));
            world.barrier();
            long grown = residentBytes() - before;
            assertTrue(grown < count * message.byteSize() / 3, "grew by " + grown + " bytes");
            MemorySegment buffer = zeros(message.byteSize());
            for (int i = 0; i < count; i++) {
                world.receive(next(world), 1, buffer);
            }
            assertPattern(next(world), buffer);
            Request.awaitAll(sends);
        }

        private static long residentBytes() {
            try (Stream<String> status = Files.lines(Path.of("/proc/self/status"))) {
                String line = status.filter(each -> each.startsWith("VmRSS"))
                        .findFirst()
                        .orElseThrow();
                return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** A thread that polled would use most of a core. */
    @Tag("slow")
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void idleAndWaitingRanksUseUnderOnePercentOfACore(Fabric fabric) {
        Job.on(fabric, 4).run(world -> {
            try (Window window = world.allocate(8)) {
                world.connect(everyone(world));
                window.fence();
                if (world.rank() == 0) {
                    eventually(() -> shareOfACoreUsedByThisJob() < 0.01 * world.size());
                }
                window.fence();
            }
        });
    }

    private static double shareOfACoreUsedByThisJob() {
        LongSupplier used = () -> Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> Thread.currentThread().getThreadGroup().parentOf(thread.getThreadGroup()))
                .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
                .sum();
        long before = used.getAsLong();
        long start = System.nanoTime();
        LockSupport.parkNanos(300_000_000);
        return (double) (used.getAsLong() - before) / (System.nanoTime() - start);
    }
}
