package dev.oriel.conformance.window;

import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Threads;
import java.lang.foreign.MemorySegment;

/** What is still under way, or not yet looked at, when a window ends. */
class AftermathTest {
    @OnEveryTransport(ranks = {1, 2})
    void aRequestThatCompletedCanBeAwaitedAfterAllHaveClosed(Communicator world) throws InterruptedException {
        MemorySegment got = zeros(8);
        Request get;
        try (Window window = world.expose(longs(7))) {
            window.fence();
            get = window.getAsync(next(world), 0, got);
            window.fence();
        }
        world.barrier();
        Threads.dawdle();
        assertEquals(8, get.await().bytes());
        assertLongs(got, 7);
    }
}
