package dev.oriel.conformance.message;

import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.RevokedException;
import dev.oriel.conformance.OnEveryTransport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** More accepted messages than move at one time. */
class ManyRendezvousTest {
    private static final int COUNT = 300;
    private static final long BYTES = 17_000;

    @OnEveryTransport(ranks = {1, 3})
    void allArriveIntact(Communicator world) {
        try (Arena arena = world.newArena()) {
            MemorySegment source = fill(arena.allocate(COUNT * BYTES), 1);
            MemorySegment got = arena.allocate(COUNT * BYTES);
            Request.awaitAll(begin(world, source, got));
            assertSameBytes(source, got, "the messages");
        }
    }

    @OnEveryTransport(ranks = 3)
    void aRevocationEndsThoseThatWaitTheirTurn(Communicator world) {
        try (Arena arena = world.newArena();
                Communicator doomed = world.duplicate()) {
            Request[] requests = begin(doomed, arena.allocate(COUNT * BYTES), arena.allocate(COUNT * BYTES));
            world.barrier();
            doomed.revoke();
            for (Request request : requests) {
                try {
                    assertEquals(BYTES, request.await().bytes());
                } catch (RevokedException unfinished) {
                    // Either end will do, as long as it comes.
                }
            }
        }
    }

    private static Request[] begin(Communicator ring, MemorySegment source, MemorySegment got) {
        Request[] requests = new Request[2 * COUNT];
        for (int i = 0; i < COUNT; i++) {
            requests[i] = ring.sendAsync(next(ring), 0, source.asSlice(i * BYTES, BYTES));
        }
        for (int i = 0; i < COUNT; i++) {
            requests[COUNT + i] = ring.receiveAsync(previous(ring), 0, got.asSlice(i * BYTES, BYTES));
        }
        return requests;
    }
}
