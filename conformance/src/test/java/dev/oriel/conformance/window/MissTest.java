package dev.oriel.conformance.window;

import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.conformance.OnEveryTransport;

/** Operations that miss the memory attached to a dynamic window. */
class MissTest {
    private static final long NOWHERE = 1L << 39;

    @OnEveryTransport(ranks = {1, 2})
    void eachFlushReportsTheMissesSinceTheLast(Communicator world) {
        int target = next(world);
        try (DynamicWindow window = world.dynamic()) {
            long attached = window.attach(zeros(8));
            world.barrier();
            try (var _ = window.lockAll()) {
                for (int round = 0; round < 3; round++) {
                    window.put(target, NOWHERE, longs(1));
                    // Its answer confirms the put, so the flush has nothing to ask.
                    window.fetchAndOp(target, attached, JAVA_LONG, 1, Op.SUM);
                    assertThrows(IndexOutOfBoundsException.class, () -> window.flush(target));
                }
            }
            window.free();
        }
    }

    @OnEveryTransport(ranks = {1, 2})
    void aRequestThatThrowsItsOwnMissHidesNoOther(Communicator world) {
        int target = next(world);
        try (DynamicWindow window = world.dynamic()) {
            long attached = window.attach(zeros(8));
            world.barrier();
            try (var _ = window.lockAll()) {
                Request get = window.getAsync(target, NOWHERE, zeros(8));
                window.put(target, NOWHERE, longs(1));
                window.fetchAndOp(target, attached, JAVA_LONG, 1, Op.SUM);
                assertThrows(IndexOutOfBoundsException.class, get::await);
                assertThrows(IndexOutOfBoundsException.class, () -> window.flush(target));
            }
            window.free();
        }
    }
}
