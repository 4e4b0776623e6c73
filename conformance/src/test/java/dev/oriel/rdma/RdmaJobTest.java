package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.runtime.LocalJob;
import dev.oriel.shm.ShmProvider;
import dev.oriel.tcp.TcpProvider;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whole jobs, seen from the simulated NIC beneath them. */
@Timeout(60)
class RdmaJobTest {
    private static final Settings TWO_HOSTS = Settings.defaults().with("virtual-hosts", "1,1");

    private final SimulatedFabric fabric = new SimulatedFabric(1);

    private void run(int ranks, Settings settings, Consumer<Communicator> program) {
        LocalJob.run(ranks, settings, List.of(new ShmProvider(), new TcpProvider(), fabric.provider()), program);
        fabric.assertHealthy();
        assertEquals(0, fabric.registrations());
    }

    private static void passRanksRound(Communicator world, Route expected) {
        int previous = (world.rank() + world.size() - 1) % world.size();
        try (Window window = world.allocate(Long.BYTES)) {
            window.fence();
            window.put((world.rank() + 1) % world.size(), 0, JAVA_LONG, world.rank() + 1);
            window.fence();
            assertEquals(previous + 1, window.local().get(JAVA_LONG, 0));
            assertEquals(expected, world.routeTo(previous));
        }
    }

    @Test
    void aSmallPutIsOneRequestAndItsFlushOneMore() {
        CompletableFuture<Void> measured = new CompletableFuture<>();
        // A heartbeat would count as a fragment.
        run(2, TWO_HOSTS.with("failure-timeout", "off"), world -> {
            try (Window window = world.allocate(Long.BYTES)) {
                if (world.rank() == 1) {
                    measured.join();
                    return;
                }
                try (var _ = window.lockShared(1)) {
                    window.get(1, 0, JAVA_LONG);
                    window.flush(1);
                    long fragments = world.statistics().fragmentsSent();
                    long before = fabric.writesAndReads();
                    window.put(1, 0, JAVA_LONG, 7);
                    assertEquals(before + 1, fabric.writesAndReads());
                    window.flush(1);
                    window.flush(1);
                    assertEquals(before + 2, fabric.writesAndReads());
                    assertEquals(fragments, world.statistics().fragmentsSent());
                } finally {
                    measured.complete(null);
                }
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"2,'1,1'", "5,'1,1,1,1,1'"})
    void ranksWhoseNicsCannotReachEachOtherUseTcp(int ranks, String hosts) {
        fabric.isPartitioned = true;
        run(ranks, Settings.defaults().with("virtual-hosts", hosts), world -> passRanksRound(world, Route.TCP));
    }

    @Test
    void longAtomicsStillWorkAfterAFallback() {
        fabric.isPartitioned = true;
        run(2, TWO_HOSTS, world -> {
            try (Window window = world.allocate(Long.BYTES, WindowOption.LONG_ATOMICS)) {
                window.fence();
                for (int i = 0; i < 100; i++) {
                    window.accumulate(0, 0, JAVA_LONG, 1, Op.SUM);
                }
                window.fence();
                assertEquals(world.rank() == 0 ? 200 : 0, window.local().get(JAVA_LONG, 0));
            }
        });
    }

    @Tag("slow")
    @Test
    void forcedRdmaThatCannotConnectNamesBothEnds() {
        fabric.isPartitioned = true;
        Settings forced = Settings.defaults().with("transport", "rdma");
        String message = assertThrows(
                        OrielException.class, () -> run(2, forced, world -> passRanksRound(world, Route.RDMA)))
                .getMessage();
        assertTrue(message.matches("(?s).*LID.*cannot reach.*LID.*"), message);
    }

    @Test
    void aLargeReductionLeavesALowLimitToWindows() {
        fabric.lockableBytes = 8 << 20;
        run(2, Settings.defaults().with("transport", "rdma"), world -> {
            long[] ones = new long[1 << 18];
            Arrays.fill(ones, 1);
            MemorySegment data = MemorySegment.ofArray(ones);
            world.reduce(0, data, data, JAVA_LONG, Op.SUM);
            assertEquals(world.rank() == 0 ? 2 : 1, ones[ones.length - 1]);
            world.allocate(5 << 20).free();
        });
    }

    @Test
    void forcedRdmaUnderATinyLimitIsOutOfResources() {
        fabric.lockableBytes = 64 << 10;
        Settings forced = Settings.defaults().with("transport", "rdma");
        String message = assertThrows(
                        OutOfResourcesException.class, () -> run(2, forced, world -> passRanksRound(world, Route.RDMA)))
                .getMessage();
        assertTrue(message.contains("RLIMIT_MEMLOCK is 64 KiB"), message);
    }
}
