package dev.oriel.conformance.message;

import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.conformance.OnEveryTransport;
import java.lang.foreign.MemorySegment;

class SendModeTest {
    @OnEveryTransport(ranks = {1, 2})
    void aSynchronousSendOfAnySizeEndsOnlyAfterItsReceive(Communicator world) {
        for (int bytes : new int[] {0, 8, 100_000}) {
            Request send = world.synchronousSend(next(world), 0, pattern(world.rank(), bytes));
            assertEquals(bytes, world.probe(previous(world), 0).bytes());
            world.barrier();
            assertFalse(send.test());
            world.barrier();
            MemorySegment got = zeros(bytes);
            world.receive(previous(world), 0, got);
            send.await();
            assertPattern(previous(world), got);
        }
    }

    @OnEveryTransport(
            ranks = {1, 2, 3},
            settings = "eager-limit=128KiB")
    void messagesUpToARaisedLimitNeedNoReceiveAndKeepTheirOrder(Communicator world) {
        int[] sizes = {128 << 10, 8, 16 << 10, (16 << 10) + 1, 100_001, 0, 65_536};
        for (boolean isPostedFirst : new boolean[] {false, true}) {
            MemorySegment first = zeros(sizes[0]);
            Request early = isPostedFirst ? world.receiveAsync(previous(world), 0, first) : null;
            world.barrier();
            for (int bytes : sizes) {
                world.send(next(world), 0, pattern(bytes, bytes));
            }
            for (int bytes : sizes) {
                MemorySegment got = bytes == sizes[0] ? first : zeros(bytes);
                Request receive =
                        bytes == sizes[0] && early != null ? early : world.receiveAsync(previous(world), 0, got);
                assertEquals(bytes, receive.await().bytes());
                assertPattern(bytes, got);
            }
        }
    }
}
