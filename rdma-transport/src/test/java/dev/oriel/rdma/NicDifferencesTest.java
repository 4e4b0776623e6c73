package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.OrielException;
import dev.oriel.Settings;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.transport.UnpinnableMemoryException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** NICs, switches and hosts that are not as the usual ones. */
@Timeout(60)
class NicDifferencesTest {
    private final SimulatedFabric fabric = SimulatedFabric.replayable(1);
    private Settings settings = Settings.defaults();

    @AfterEach
    void nothingIsLeft() {
        fabric.assertHealthy();
        assertEquals(List.of(), fabric.nics);
    }

    private void useRoce() {
        IntStream.range(0, 3).forEach(rank -> fabric.nicOf(rank).isEthernet = true);
    }

    private static void moveData(Rig rig, int to) {
        RdmaLink link = rig.link(0, to);
        Rig.Exposed target = rig.expose(to, 100_000);
        rig.write(link, LinkContract.noise(100_000), target.address(), target.rkey());
        rig.flush(link);
        assertEquals(-1, target.memory().mismatch(LinkContract.noise(100_000)));
    }

    private void assertWorks() {
        try (Rig rig = new Rig(fabric.provider(), 2, settings)) {
            moveData(rig, 1);
        }
    }

    private void assertUnusable(String cause) {
        try (Rig rig = new Rig(fabric.provider(), 2, settings)) {
            rig.end(0).transport.connect(1);
            rig.until(() -> !rig.end(0).reports.isEmpty() && !rig.end(1).reports.isEmpty());
            assertLinesMatch(List.of("unusable 1: .*" + cause + ".*"), rig.end(0).reports);
            assertLinesMatch(List.of("unusable 0: .*" + cause + ".*"), rig.end(1).reports);
        }
    }

    /**
     * By what a thread inherits, {@code --check} tells that the program has started it, and might yet end a deadlock.
     */
    @Test
    void theThreadsThatConnectOnRoceInheritNothingFromTheProgram() {
        AtomicInteger heirs = new AtomicInteger();
        ThreadLocal<Integer> estate = new InheritableThreadLocal<>() {
            @Override
            protected Integer childValue(Integer parentValue) {
                return heirs.incrementAndGet();
            }
        };
        useRoce();
        try (Rig rig = new Rig(fabric.provider(), 2, settings)) {
            estate.set(0);
            moveData(rig, 1);
        } finally {
            estate.remove();
        }
        assertEquals(0, heirs.get());
    }

    @Test
    void aSwitchWithASmallerMtuIsFoundBeforeTheLinkOpensAndTheSettingCuresIt() {
        fabric.nicOf(0).mtu = 5;
        fabric.nicOf(1).mtu = 5;
        fabric.switchMtuBytes = 1024;
        assertUnusable("those of 4096 bytes do not.*rdma-mtu");
        settings = settings.with("rdma-mtu", "1k");
        assertWorks();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1500", "128", "8k"})
    void anMtuThatVerbsLacksIsRefused(String mtu) {
        assertTrue(assertThrows(IllegalArgumentException.class, () -> settings.with("rdma-mtu", mtu))
                .getMessage()
                .contains("1500 holds 1024"));
    }

    @Test
    void differentPartitionsAreNamed() {
        fabric.nicOf(1).partitionKey = 0x8002;
        assertUnusable("0x8002.*rdma-pkey-index");
    }

    @Test
    void aNicWithoutRoomForAQueuePairLeavesTheLinkToTcp() {
        fabric.nicOf(1).maxQueuePairs = 1;
        assertUnusable("cannot create a queue pair");
    }

    @Tag("slow")
    @Test
    void aSlowAddressLookupIsTriedAgainUntilTheTimeout() {
        useRoce();
        fabric.nicOf(0).slowAddressLookups = 34;
        assertWorks();
        fabric.nicOf(0).slowAddressLookups = Integer.MAX_VALUE;
        fabric.nicOf(0).whileConnecting = () -> LockSupport.parkNanos(100_000_000);
        settings = settings.with("connect-timeout", "1s");
        assertUnusable("ibv_modify_qp to RTR.*check the route");
    }

    @Test
    void otherLinksGoOnDuringAnAddressLookupAndClosingWaitsForIt() {
        useRoce();
        CompletableFuture<Void> entered = new CompletableFuture<>();
        CompletableFuture<Void> answered = new CompletableFuture<>();
        try (Rig rig = new Rig(fabric.provider(), 3, settings)) {
            rig.link(0, 1);
            fabric.nicOf(0).whileConnecting = () -> {
                entered.complete(null);
                answered.join();
            };
            try {
                RdmaLink slow = rig.end(0).transport.connect(2);
                rig.until(entered::isDone);
                moveData(rig, 1);
                slow.close();
                IntStream.range(0, 10).forEach(_ -> rig.end(0).tick());
            } finally {
                answered.complete(null);
            }
        }
    }

    @Test
    void thePathHasTheSettingsTimeoutRetriesAndTrafficClass() {
        useRoce();
        for (String timeout : List.of("1s", "60ms", "10h")) {
            try (Rig rig = new Rig(
                    fabric.provider(), 1, settings.with("rdma-timeout", timeout).with("rdma-retries", "3"))) {
                assertTrue(rig.link(0, 0).isConnected());
                QueuePair.Path path = fabric.nics.getFirst().pairs.getFirst().path();
                assertEquals(Map.of("1s", 18, "60ms", 14, "10h", 31).get(timeout), path.ackTimeout());
                assertEquals(3, path.retries());
                assertEquals(106, path.trafficClass());
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"AMD EPYC 9654,auto,true", "AMD EPYC 9654,off,false", "Intel Xeon,auto,false", "Intel Xeon,on,true"})
    void relaxedOrderingIsOnForEpyc(String processor, String setting, boolean relaxed, @TempDir Path root)
            throws IOException {
        Files.writeString(
                Files.createDirectory(root.resolve("proc")).resolve("cpuinfo"),
                "processor\t: 0\nmodel name\t: " + processor + "\n");
        fabric.files = new HostFiles(root);
        try (Rig rig = new Rig(fabric.provider(), 2, settings.with("rdma-relaxed-ordering", setting))) {
            assertEquals(relaxed, rig.end(0).transport.facts().hasRelaxedOrdering());
            moveData(rig, 1);
        }
    }

    @Test
    void aNicThatRefusesStrictKeysGetsRelaxedOnesUnlessThatIsForbidden() {
        fabric.nicOf(0).refusesStrictRkeys = true;
        assertWorks();
        settings = settings.with("rdma-relaxed-ordering", "off");
        assertTrue(assertThrows(OrielException.class, this::assertWorks)
                .getMessage()
                .contains("rdma-relaxed-ordering"));
    }

    @Test
    void aFragmentFollowsAnAdditionUnderRelaxedKeysThoughAReadComesBetween() {
        fabric.nicOf(1).refusesStrictRkeys = true;
        try (Rig rig = new Rig(fabric.provider(), 2, settings)) {
            RdmaLink link = rig.link(0, 1);
            Rig.Exposed word = rig.expose(1, 8);
            MemorySegment seen = MemorySegment.ofArray(new long[1]);
            for (int round = 1; round <= 300; round++) {
                int additions = round;
                rig.until(() -> link.tryAdd(word.address(), word.rkey(), 1));
                rig.until(() -> link.tryRead(seen, 0, 8, word.address(), word.rkey(), Rig.NO_OWNER) > 0);
                rig.until(() -> Rig.trySend(link, 1, 1));
                rig.until(() -> rig.end(1).wordsFrom(0).size() == additions);
                assertEquals(additions, word.memory().get(JAVA_LONG, 0));
                rig.flush(link);
            }
        }
    }

    @Test
    void aNicWithoutAtomicsStillServes() {
        fabric.nicOf(1).hasAtomics = false;
        assertWorks();
    }

    @Test
    void memoryThatCannotBePinnedIsToldFromAShortage() {
        try (Rig rig = new Rig(fabric.provider(), 1, settings)) {
            MemorySegment file = rig.arena.allocate(4_096);
            fabric.refuseToPin(file);
            assertThrows(
                    UnpinnableMemoryException.class, () -> rig.end(0).transport.register(file, true));
        }
    }

    @Test
    void manyBusySendersAllFindAReceiveBuffer() {
        int ranks = 20;
        try (Rig rig = new Rig(fabric.provider(), ranks, settings)) {
            List<RdmaLink> links = IntStream.range(1, ranks)
                    .mapToObj(rank -> rig.link(rank, 0))
                    .toList();
            rig.end(0).isStopped = true;
            for (int i = 0; i < FragmentFlow.CREDITS; i++) {
                links.forEach(link -> rig.until(() -> Rig.trySend(link, 1, 1)));
            }
            rig.until(() -> links.stream().allMatch(RdmaLink::isDrained));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7, 127, 128, 131_071})
    void theQueuesFitTheLimitAndStayUnderAPowerOfTwo(int ranks) {
        for (long limit : new long[] {8 << 20, 64 << 20, Long.MAX_VALUE}) {
            QueueSizes sizes = QueueSizes.of(ranks, limit, 4_194_303);
            assertEquals(1, Integer.bitCount(sizes.completions() + 1));
            assertTrue(sizes.completions() < 16_384 && sizes.budget() >= SendQueue.DEPTH);
            assertTrue(BufferPool.offsetOf(sizes.buffers()) <= limit / 4);
        }
    }
}
