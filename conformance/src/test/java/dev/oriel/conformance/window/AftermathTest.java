package dev.oriel.conformance.window;

import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.tell;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Threads;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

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

    @OnEveryTransport(ranks = 2)
    void freeingAWindowEndsAnotherThreadsWaitForALock(Communicator world) {
        try (Window window = world.allocate(8)) {
            if (world.rank() == 0) {
                try (var _ = window.lockExclusive(0)) {
                    tell(world, 1);
                    hear(world, 1);
                }
                window.free();
                return;
            }
            hear(world, 0);
            Threads.Running locker = Threads.start(() -> {
                try {
                    assertThrows(IllegalStateException.class, () -> window.lockShared(0));
                } finally {
                    tell(world, 0);
                }
            });
            eventually(() -> isWaitingForARank(locker.thread()));
            window.free();
            locker.join();
        }
    }

    private static boolean isWaitingForARank(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals("dev.oriel.progress.Wait"));
    }
}
