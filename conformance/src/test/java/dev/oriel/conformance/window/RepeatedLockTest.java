package dev.oriel.conformance.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.EpochException;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;

/** A lock that is taken again and again takes a short cut on shared memory, and must keep every rule. */
class RepeatedLockTest {
    @OnEveryTransport(ranks = {1, 2})
    void theRulesOfEpochsHoldEachTime(Communicator world) {
        int target = (world.rank() + 1) % world.size();
        try (Window window = world.allocate(8)) {
            for (int round = 0; round < 9; round++) {
                try (var _ = window.lockExclusive(target)) {
                    window.put(target, 0, JAVA_LONG, round);
                    assertThrows(EpochException.class, window::fence);
                    assertThrows(EpochException.class, window::start);
                    window.flushAll();
                    window.signal(target, 0);
                    assertEquals(round, window.get(target, 0, JAVA_LONG));
                }
                assertThrows(EpochException.class, () -> window.put(target, 0, JAVA_LONG, -1));
                assertThrows(EpochException.class, () -> window.flush(target));
                assertThrows(EpochException.class, window::flushAll);
                if (round == 5) {
                    window.fence(Assertion.NO_SUCCEED);
                }
            }
            window.free();
        }
    }

    @OnEveryTransport(ranks = 3)
    void closingTheWindowReleasesIt(Communicator world) {
        try (Window window = world.allocate(8)) {
            if (world.rank() == 1) {
                for (int round = 0; round < 3; round++) {
                    var lock = window.lockExclusive(0);
                    window.put(0, 0, JAVA_LONG, round);
                    if (round < 2) {
                        lock.close();
                    }
                }
            }
            world.barrier();
            if (world.rank() != 1) {
                try (var _ = window.lockShared(0)) {
                    assertEquals(2, window.get(0, 0, JAVA_LONG));
                }
            }
        }
    }
}
