package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Settings;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.transport.DirectLink;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** The simulated card catches the mistakes that Soft-RoCE forgives. */
class StrictnessTest {
    private final SimulatedFabric fabric = new SimulatedFabric(1);

    private void flushedWritesAreVisible() {
        try (Rig rig = new Rig(fabric.provider(), 2, Settings.defaults())) {
            DirectLink link = rig.link(0, 1);
            Rig.Exposed target = rig.expose(1, 8);
            for (long round = 1; round <= 20; round++) {
                rig.write(link, MemorySegment.ofArray(new long[] {round}), target.address(), target.key());
                rig.flush(link);
                assertEquals(round, target.memory().get(JAVA_LONG, 0), "stale");
            }
        }
    }

    @Test
    void removingTheReadAfterAWriteMakesATestFail() {
        flushedWritesAreVisible();
        fabric.skipsReadsAfterWrites = true;
        assertTrue(assertThrows(AssertionError.class, this::flushedWritesAreVisible)
                .getMessage()
                .startsWith("stale"));
    }

    @Test
    void aWriteOvertakesARead() {
        try (Rig rig = new Rig(fabric.provider(), 2, Settings.defaults())) {
            DirectLink link = rig.link(0, 1);
            Rig.Exposed target = rig.expose(1, 8);
            long[] read = new long[1];
            long round = 0;
            do {
                assertTrue(++round < 2_000, "no write overtook");
                link.tryRead(MemorySegment.ofArray(read), 0, 8, target.address(), target.key(), Rig.NO_OWNER);
                rig.write(link, MemorySegment.ofArray(new long[] {round}), target.address(), target.key());
                rig.flush(link);
            } while (read[0] != round);
        }
    }

    @Test
    void aBadKeyBreaksTheLinkAndIsAViolation() {
        try (Rig rig = new Rig(fabric.provider(), 2, Settings.defaults())) {
            Rig.Exposed target = rig.expose(1, 8);
            rig.write(rig.link(0, 1), LinkContract.noise(8), target.address() + 1, target.key());
            rig.until(() -> !rig.end(0).reports.isEmpty());
            assertTrue(rig.end(0).reports.getFirst().endsWith("REMOTE_ACCESS_ERROR"));
        }
        assertThrows(AssertionError.class, fabric::assertHealthy);
    }

    @Test
    void unsignalledRequestsKeepTheirSlots() {
        try (Rig rig = new Rig(fabric.provider(), 2, Settings.defaults())) {
            rig.link(0, 1);
            Rig.Exposed target = rig.expose(1, 8);
            QueuePair pair = fabric.cards.getFirst().pairs.getLast();
            WorkRequests requests = new WorkRequests(rig.arena);
            requests.begin();
            requests.gather(target.address(), 8, 0);
            requests.transfer(WorkRequests.WRITE, target.address(), target.key());
            requests.end(0, WorkRequests.INLINE);
            for (int i = 0; i < SendQueue.DEPTH; i++) {
                pair.post(requests);
                rig.poll();
            }
            assertThrows(Errno.class, () -> pair.post(requests));
        }
        assertThrows(AssertionError.class, fabric::assertHealthy);
    }
}
