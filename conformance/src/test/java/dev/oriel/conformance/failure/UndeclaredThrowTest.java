package dev.oriel.conformance.failure;

import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Oriel;
import dev.oriel.RevokedException;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A program's code throws an error, or a checked exception as Kotlin may. */
class UndeclaredThrowTest {
    @Test
    @Timeout(30)
    void runLocalReportsACheckedException() {
        IOException cause = new IOException("no input");
        assertSame(cause, assertThrows(IOException.class, () -> Oriel.runLocal(1, _ -> sneak(cause))));
    }

    @OnEveryTransport(ranks = 1, fabrics = Fabric.SHM)
    void aSubscriptionOutlivesAnExceptionAndAnErrorLeavesTheRestToReceives(Communicator world)
            throws InterruptedException {
        BlockingQueue<Integer> handled = new LinkedBlockingQueue<>();
        try (var _ = world.subscribe(0, Communicator.ANY_TAG, message -> {
            handled.add(message.status().tag());
            sneak(message.status().tag() == 0 ? new IOException("expected") : new LinkageError("expected"));
        })) {
            for (int tag = 0; tag < 3; tag++) {
                world.send(0, tag, longs(tag));
            }
            assertEquals(0, handled.take());
            assertEquals(1, handled.take());
            world.probe(0, 2);
            MemorySegment rest = zeros(8);
            world.receive(0, 2, rest);
            assertLongs(rest, 2);
        }
    }

    @OnEveryTransport(ranks = 2)
    void aCommunicatorClosesAfterAReducerHasThrownBetweenTwoParts(Communicator world) {
        try (Communicator members = world.duplicate()) {
            MemorySegment data = zeros(2 << 20);
            Exception thrown = assertThrows(
                    Exception.class,
                    () -> members.allReduce(data, data, JAVA_LONG, (_, _) -> sneak(new IOException("expected"))));
            assertTrue(thrown instanceof IOException || thrown instanceof RevokedException, thrown::toString);
        }
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void sneak(Throwable failure) throws T {
        throw (T) failure;
    }
}
