package dev.oriel.conformance.check;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.check.Checked.assertClean;
import static dev.oriel.conformance.check.Checked.finding;
import static dev.oriel.conformance.check.Checked.nextLine;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Ranks;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DeadlockTest {
    /** Longer than it takes to report a deadlock. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final Queue<String> lines = new ConcurrentLinkedQueue<>();

    @Test
    @Tag(Scale.ESSENTIAL)
    void ranksThatAllReceiveFirstAreNamedAsACycle() {
        OrielException deadlock = finding(Fabric.MIXED, 4, world -> {
            if (world.rank() > 0) {
                lines.add(nextLine());
                world.receive(world.rank() % 3 + 1, 0, MemorySegment.NULL);
            }
        });
        assertMentions(deadlock, "a deadlock, the cycle 1 -> 2 -> 3 -> 1", lines.peek());
    }

    @Test
    void aWaitForALockLeadsToItsHolderAndNotToItsTarget() {
        OrielException deadlock = finding(Fabric.SHM, 3, world -> {
            try (Window window = world.allocate(0)) {
                if (world.rank() == 2) {
                    world.barrier();
                    return;
                }
                lines.add(nextLine());
                try (var _ = window.lockExclusive(2 * world.rank())) {
                    world.barrier();
                    window.lockShared(2 - 2 * world.rank()).close();
                }
            }
        });
        assertMentions(deadlock, "the cycle 0 -> 1 -> 0", "which rank 1 took at", lines.peek());
    }

    @Test
    void anAsynchronousCollectiveThatOneRankSkipsIsFound() {
        OrielException deadlock = finding(Fabric.SHM, 2, world -> {
            if (world.rank() == 0) {
                lines.add(nextLine());
                world.barrierAsync().await();
            } else {
                world.receive(0, 0, MemorySegment.NULL);
            }
        });
        assertMentions(deadlock, "a deadlock", "barrier", lines.peek());
    }

    @Test
    void aFenceThatOneRankSkipsIsFound() {
        OrielException deadlock = finding(Fabric.SHM, 2, world -> {
            try (Window window = world.allocate(0)) {
                if (world.rank() == 0) {
                    window.fence();
                }
                world.barrier();
            }
        });
        assertMentions(deadlock, "the cycle 0 -> 1 -> 0", "fence", "barrier");
    }

    @Test
    void aCycleThatABusyRankWillBreakIsNoDeadlock() {
        assertClean(Fabric.TCP, 3, world -> {
            switch (world.rank()) {
                case 0 -> {
                    world.receive(Communicator.ANY_SOURCE, 0, MemorySegment.NULL);
                    Ranks.tell(world, 1);
                }
                case 1 -> Ranks.hear(world, 0);
                default -> {
                    Thread.sleep(PATIENCE);
                    world.send(0, 0, MemorySegment.NULL);
                }
            }
        });
    }

    @Test
    void aWaitThatAnotherThreadOrATimeoutWillEndIsNoDeadlock() {
        Threads.Running withTimeout = Threads.start(() -> assertClean(Fabric.SHM, 1, world -> {
            try (Window window = world.allocate(0)) {
                assertThrows(OrielTimeoutException.class, () -> window.awaitSignal(0, 1, PATIENCE));
            }
        }));
        assertClean(Fabric.SHM, 1, world -> {
            Threads.Running late = Threads.start(Thread.ofVirtual(), () -> {
                Thread.sleep(PATIENCE);
                Ranks.tell(world, 0);
            });
            Ranks.hear(world, 0);
            late.join();
        });
        withTimeout.join();
    }
}
