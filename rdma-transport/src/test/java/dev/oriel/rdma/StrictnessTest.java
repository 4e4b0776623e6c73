package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Settings;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.WorkRequests;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The simulated NIC catches the mistakes that Soft-RoCE forgives. */
class StrictnessTest {
    private final SimulatedFabric fabric = SimulatedFabric.replayable(1);

    private void flushedWritesAreVisible() {
        try (Rig rig = new Rig(fabric.provider(), 2, Settings.defaults())) {
            RdmaLink link = rig.link(0, 1);
            Rig.Exposed target = rig.expose(1, 8);
            for (long round = 1; round <= 20; round++) {
                rig.write(link, MemorySegment.ofArray(new long[] {round}), target.address(), target.rkey());
                rig.flush(link);
                assertEquals(round, target.memory().get(JAVA_LONG, 0), "stale");
            }
        }
    }

    @Test
    void aWriteIsLateUnlessAReadFollowsIt() {
        flushedWritesAreVisible();
        fabric.nicOf(1).defects.add(NicModel.Defect.READ_PASSES_WRITE);
        assertTrue(assertThrows(AssertionError.class, this::flushedWritesAreVisible)
                .getMessage()
                .startsWith("stale"));
    }

    /** Repeats a round on two words of a target until it returns true. */
    private void happens(Round round) {
        try (Rig rig = new Rig(fabric.provider(), 2, Settings.defaults())) {
            RdmaLink link = rig.link(0, 1);
            Rig.Exposed target = rig.expose(1, 16);
            for (long number = 1; !round.shows(rig, link, target, number); number++) {
                assertTrue(number < 2_000, "it never happened");
                rig.flush(link);
            }
            rig.flush(link);
        }
        fabric.assertHealthy();
    }

    private interface Round {
        boolean shows(Rig rig, RdmaLink link, Rig.Exposed target, long number);
    }

    private static MemorySegment words(long... values) {
        return MemorySegment.ofArray(values);
    }

    @Test
    void aWriteOvertakesARead() {
        happens((rig, link, target, number) -> {
            long[] read = new long[1];
            link.tryRead(words(read), 0, 8, target.address(), target.rkey(), Rig.NO_OWNER);
            rig.write(link, words(number), target.address(), target.rkey());
            rig.flush(link);
            return read[0] == number;
        });
    }

    @Test
    void anAdditionOvertakesARead() {
        happens((rig, link, target, number) -> {
            long[] read = new long[1];
            link.tryRead(words(read), 0, 8, target.address(), target.rkey(), Rig.NO_OWNER);
            link.tryAdd(target.address(), target.rkey(), 1);
            rig.flush(link);
            return read[0] == number;
        });
    }

    @Test
    void anAtomicAnswersBeforeItsStoreLandsOverTheProcessors() {
        happens((rig, link, target, number) -> {
            link.tryCompareSwap(target.address(), target.rkey(), -1, -1, words(0));
            rig.until(() -> link.completed() == link.posted());
            target.memory().set(JAVA_LONG, 0, number);
            rig.flush(link);
            return target.memory().get(JAVA_LONG, 0) != number;
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 16})
    void aFlagLandsBeforeItsData(int bytesPerWrite) {
        happens((rig, link, target, number) -> {
            for (long at = 0; at < 16; at += bytesPerWrite) {
                rig.write(link, words(number, number).asSlice(at, bytesPerWrite), target.address() + at, target.rkey());
            }
            rig.until(() -> target.memory().get(JAVA_LONG, 8) == number);
            return target.memory().get(JAVA_LONG, 0) != number;
        });
    }

    @Test
    void aSendIsDeliveredLongBeforeItCompletes() {
        happens((rig, link, _, number) -> {
            rig.until(() -> Rig.trySend(link, number, 512));
            rig.until(() -> rig.end(1).wordsFrom(0).size() == number * 512);
            rig.end(0).transport.poll(rig.end(0));
            return !link.isDrained();
        });
    }

    @Test
    void aNicWorksWhileNoOneCalls() {
        SimulatedFabric running = new SimulatedFabric(1);
        try (Rig rig = new Rig(running.provider(), 2, Settings.defaults())) {
            Rig.Exposed target = rig.expose(1, 8);
            assertEquals(8, rig.link(0, 1).tryWrite(words(7), 0, 8, target.address(), target.rkey()));
            assertTimeoutPreemptively(Duration.ofSeconds(30), () -> {
                while (running.locked(() -> target.memory().get(JAVA_LONG, 0)) != 7) {
                    Thread.sleep(1);
                }
            });
        }
    }

    @Test
    void aBadKeyBreaksBothEndsAndIsAViolation() {
        try (Rig rig = new Rig(fabric.provider(), 2, Settings.defaults())) {
            Rig.Exposed target = rig.expose(1, 8);
            rig.write(rig.link(0, 1), LinkContract.noise(8), target.address() + 1, target.rkey());
            rig.until(() -> !rig.end(0).reports.isEmpty());
            assertTrue(rig.end(0).reports.getFirst().endsWith("REMOTE_ACCESS_ERROR"));
            rig.end(1).transport.tick();
            rig.until(() -> !rig.end(1).reports.isEmpty());
            assertTrue(rig.end(1).reports.getFirst().endsWith("access violation"));
        }
        assertThrows(AssertionError.class, fabric::assertHealthy);
    }

    @Test
    void unsignalledRequestsKeepTheirSlots() {
        try (Rig rig = new Rig(fabric.provider(), 2, Settings.defaults())) {
            rig.link(0, 1);
            Rig.Exposed target = rig.expose(1, 8);
            QueuePair pair = fabric.nics.getFirst().pairs.getLast();
            WorkRequests requests = new WorkRequests(rig.arena);
            requests.begin();
            requests.gather(target.address(), 8, 0);
            requests.transfer(WorkRequests.WRITE, target.address(), target.rkey());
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
