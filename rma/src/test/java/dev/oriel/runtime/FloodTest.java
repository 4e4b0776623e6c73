package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Request;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What senders may leave unmatched at one receiver, in a job too large for each to have its full credit. */
class FloodTest {
    private static final int RANKS = 80;
    private static final int MESSAGES = 250;
    private static final int BYTES = 16 << 10;
    private static final long TOTAL_BYTES = 256 << 20;

    private final Simulation simulation = new Simulation(1, RANKS);
    private final AtomicLong eagerBytes = new AtomicLong();

    @Test
    void aFewSendersGetTheirFullCredit() {
        flood(3);
        assertEquals(3L * MESSAGES * BYTES, eagerBytes.get());
    }

    @Tag("slow")
    @Test
    void allSendersTogetherStayWithinTheTotal() {
        flood(RANKS - 1);
        assertTrue(eagerBytes.get() <= TOTAL_BYTES && eagerBytes.get() > TOTAL_BYTES * 9 / 10, eagerBytes::toString);
    }

    private void flood(int senders) {
        simulation.eagerBytes = BYTES;
        simulation.run(world -> {
            MemorySegment data = MemorySegment.ofArray(new byte[BYTES]);
            Request[] sends = new Request[world.rank() > 0 && world.rank() <= senders ? MESSAGES : 0];
            for (int i = 0; i < sends.length; i++) {
                sends[i] = world.sendAsync(0, 0, data);
                eagerBytes.addAndGet(sends[i].test() ? BYTES : 0);
                simulation.noteProgress();
            }
            world.barrier();
            for (int i = 0; world.rank() == 0 && i < senders * MESSAGES; i++) {
                assertEquals(
                        BYTES, world.receive(Communicator.ANY_SOURCE, 0, data).bytes());
                simulation.noteProgress();
            }
            Request.awaitAll(sends);
        });
    }
}
