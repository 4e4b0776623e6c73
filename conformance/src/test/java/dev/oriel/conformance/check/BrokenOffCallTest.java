package dev.oriel.conformance.check;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.tell;
import static dev.oriel.conformance.check.Checked.finding;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.OrielException;
import dev.oriel.conformance.Fabric;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The checker throws out of a deadlocked call, after which the call's buffer is the program's again. */
class BrokenOffCallTest {
    private static final int RENDEZVOUS_BYTES = 100_000;

    private final AtomicInteger finished = new AtomicInteger();

    @Tag("slow")
    @Test
    void aReceiveOrASendThatWasBrokenOffLeavesItsBufferAlone() {
        OrielException deadlock = finding(Fabric.TCP, 2, world -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment buffer = arena.allocate(RENDEZVOUS_BYTES);
                if (world.rank() == 0) {
                    assertThrows(OrielException.class, () -> world.receive(1, 1, buffer));
                    tell(world, 1);
                    world.barrier();
                    assertZero(buffer);
                    MemorySegment later = zeros(8);
                    world.receive(1, 1, later);
                    assertLongs(later, 7);
                    assertMentions(assertThrows(OrielException.class, () -> world.receive(1, 2, buffer)), "buffer");
                } else {
                    assertThrows(OrielException.class, () -> world.send(0, 2, buffer));
                    hear(world, 0);
                    world.send(0, 1, longs(7));
                    world.barrier();
                }
                world.barrier();
                finished.incrementAndGet();
            }
        });
        assertMentions(deadlock, "a deadlock");
        assertEquals(2, finished.get());
    }
}
