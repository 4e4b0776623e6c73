package dev.oriel.rdma;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.OutOfResourcesException;
import dev.oriel.Settings;
import dev.oriel.ffm.verbs.NicEvent;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.agrona.collections.LongArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Limits, cut cables and broken NICs. */
class TroubleTest {
    private final SimulatedFabric fabric = SimulatedFabric.replayable(1);

    @AfterEach
    void nothingIsLeft() {
        fabric.assertHealthy();
        assertEquals(List.of(), fabric.nics);
    }

    private Rig rig(int ranks) {
        return new Rig(fabric.provider(), ranks, Settings.defaults());
    }

    @Test
    void theUsualLimitOfEightMebibytesLeavesMostOfItToWindows() {
        fabric.lockableBytes = 8 << 20;
        try (Rig rig = rig(2)) {
            rig.expose(0, 5 << 20);
            String message = assertThrows(OutOfResourcesException.class, () -> rig.expose(0, 5 << 20))
                    .getMessage();
            assertTrue(message.contains("RLIMIT_MEMLOCK is 8 MiB") && message.contains("ulimit -l"), message);
        }
    }

    @Test
    void aTinyLimitRefusesToOpen() {
        fabric.lockableBytes = 64 << 10;
        assertTrue(assertThrows(OutOfResourcesException.class, () -> rig(1))
                .getMessage()
                .contains("RLIMIT_MEMLOCK is 64 KiB"));
    }

    @Tag("slow")
    @Test
    void everyoneFloodsEveryoneThroughTheFewestBuffersAndCompletions() {
        fabric.lockableBytes = 1 << 20;
        fabric.maxCompletions = 256;
        int ranks = 9;
        int rounds = 40;
        try (Rig rig = rig(ranks)) {
            List<Rig.Exposed> targets = IntStream.range(0, ranks)
                    .mapToObj(rank -> rig.expose(rank, 8))
                    .toList();
            for (int i = 0; i < rounds * ranks * ranks; i++) {
                RdmaLink link = rig.link(i / ranks % ranks, i % ranks);
                Rig.Exposed target = targets.get(i % ranks);
                long round = i / (ranks * ranks);
                rig.until(() -> Rig.trySend(link, round, 64));
                for (int writes = 0; writes < 20; writes++) {
                    rig.write(link, LinkContract.noise(8), target.address(), target.rkey());
                }
            }
            List<Long> expected =
                    LongStream.range(0, rounds * 64L).mapToObj(i -> i / 64).toList();
            for (int i = 0; i < ranks * ranks; i++) {
                LongArrayList words = rig.end(i / ranks).wordsFrom(i % ranks);
                rig.until(() -> words.size() == expected.size());
                assertEquals(expected, words);
            }
        }
    }

    @Test
    void aPeerThatCannotBeReadIsUnusableAtBothEnds() {
        fabric.isPartitioned = true;
        try (Rig rig = rig(2)) {
            RdmaLink link = rig.end(0).transport.connect(1);
            rig.until(() -> !rig.end(0).reports.isEmpty() && !rig.end(1).reports.isEmpty());
            assertFalse(link.isConnected());
            for (int rank = 0; rank < 2; rank++) {
                assertEquals(1, rig.end(rank).reports.size());
                assertTrue(rig.end(rank).reports.getFirst().matches("unusable \\d: .*LID.*host.*host.*LID.*"));
            }
        }
    }

    @Test
    void aFatalEventIsThisRanksOwnFailure() {
        try (Rig rig = rig(3)) {
            rig.link(0, 1);
            rig.link(0, 2);
            fabric.nics.getFirst().events.add(new NicEvent(NicEvent.Kind.NIC_FAILED, 0, "catastrophic error"));
            rig.end(0).transport.tick();
            rig.poll();
            assertEquals(List.of("lost 0: sim_0 port 2 has failed (catastrophic error)"), rig.end(0).reports);
            assertFalse(rig.end(0).transport.connect(1).isConnected());
        }
    }

    @Test
    void bothEndsBlameTheRankWhosePortIsDown() {
        try (Rig rig = rig(2)) {
            List<RdmaLink> links = List.of(rig.link(0, 1), rig.link(1, 0));
            fabric.nics.getFirst().isDown = true;
            links.forEach(link -> Rig.trySend(link, 1, 1));
            rig.until(() -> !rig.end(0).reports.isEmpty() && !rig.end(1).reports.isEmpty());
            assertEquals(List.of("lost 0: sim_0 port 2 has failed (the port is in state down)"), rig.end(0).reports);
            assertTrue(rig.end(1).reports.getFirst().startsWith("lost 0: "));
        }
    }

    @Test
    void closingALinkUnderTrafficLosesNoReceiveBuffer() {
        int peers = 8;
        try (Rig rig = rig(peers + 1)) {
            SimulatedNic nic = fabric.nics.getFirst();
            int receives = nic.receives.size();
            for (int peer = 1; peer <= peers; peer++) {
                RdmaLink link = rig.link(peer, 0);
                rig.end(0).isStopped = true;
                rig.until(() -> Rig.trySend(link, 1, 1));
                rig.until(link::isDrained);
                rig.end(0).transport.connect(peer).close();
                rig.end(0).tick();
                rig.end(0).isStopped = false;
                assertEquals(1, nic.pairs.size());
                assertEquals(receives, nic.receives.size());
                assertEquals(List.of(), rig.end(0).wordsFrom(peer));
            }
        }
    }

    @Test
    void atomicsThatFailCostTheAtomicsAndNotThePort() {
        fabric.nicOf(1).failsAtomics = true;
        try (Rig rig = rig(2)) {
            assertTrue(rig.end(0).transport.hasAtomics());
            assertFalse(rig.end(1).transport.hasAtomics());
            assertTrue(rig.link(0, 1).isConnected() && rig.link(1, 1).isConnected());
        }
    }

    @Test
    void atomicsThatAnswerInTheWrongByteOrderAreNotUsed() {
        fabric.nicOf(0).defects.add(NicModel.Defect.SWAPS_ATOMIC_BYTES);
        try (Rig rig = rig(1)) {
            assertFalse(rig.end(0).transport.hasAtomics());
        }
    }
}
