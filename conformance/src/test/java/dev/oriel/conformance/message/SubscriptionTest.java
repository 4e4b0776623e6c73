package dev.oriel.conformance.message;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.Communicator.ANY_TAG;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Message;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.Subscription;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

class SubscriptionTest {
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void aHandlerGetsTheBacklogAndThenNewMessagesInOrder(Communicator world) throws InterruptedException {
        IntFunction<MemorySegment> data = i -> pattern(i, i % 5 == 2 ? 50_000 : 8);
        List<Request> sends = new ArrayList<>();
        IntStream.range(0, 10).forEach(i -> sends.add(world.sendAsync(next(world), 3, data.apply(i))));
        world.probe(previous(world), 3);
        BlockingQueue<Message> copies = new LinkedBlockingQueue<>();
        try (var _ = world.subscribe(
                ANY_SOURCE,
                3,
                message -> copies.add(new Message(
                        message.status(), zeros(message.data().byteSize()).copyFrom(message.data()))))) {
            IntStream.range(10, 20).forEach(i -> sends.add(world.sendAsync(next(world), 3, data.apply(i))));
            for (int i = 0; i < 20; i++) {
                Message message = copies.take();
                assertEquals(new Status(previous(world), 3, data.apply(i).byteSize()), message.status());
                assertSameBytes(data.apply(i), message.data(), "message " + i);
            }
        }
        Request.awaitAll(sends.toArray(Request[]::new));
    }

    @OnEveryTransport(ranks = {2, 5})
    void aHandlerRunsSeriallyMayCallOrielAndItsDataDies(Communicator world) {
        AtomicInteger running = new AtomicInteger();
        AtomicInteger overlaps = new AtomicInteger();
        Queue<MemorySegment> handled = new ConcurrentLinkedQueue<>();
        try (Window window = world.allocate(8);
                var _ = window.lockAll();
                var _ = world.subscribe(ANY_SOURCE, 1, message -> {
                    overlaps.addAndGet(running.getAndIncrement());
                    window.fetchAndOp(message.status().source(), 0, JAVA_LONG, 1, Op.SUM);
                    handled.add(message.data());
                    running.decrementAndGet();
                    world.send(message.status().source(), 2, message.data());
                })) {
            for (int rank : everyone(world)) {
                world.send(rank, 1, longs(rank));
            }
            MemorySegment echo = zeros(8);
            for (int rank : everyone(world)) {
                world.receive(rank, 2, echo);
                assertLongs(echo, rank);
            }
            world.barrier();
            assertLongs(window.local(), world.size());
            assertEquals(0, overlaps.get());
            eventually(() -> handled.stream().noneMatch(data -> data.scope().isAlive()));
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void overlapsAreRefusedAndAClosedSubscriptionTakesNothing(Communicator world) {
        AtomicInteger handled = new AtomicInteger();
        Consumer<Message> count = _ -> handled.incrementAndGet();
        Subscription first = world.subscribe(previous(world), 1, count);
        for (int[] overlap : new int[][] {{previous(world), 1}, {ANY_SOURCE, 1}, {previous(world), ANY_TAG}}) {
            assertThrows(IllegalStateException.class, () -> world.subscribe(overlap[0], overlap[1], count));
        }
        world.subscribe(ANY_SOURCE, 2, count).close();
        first.close();
        first.close();
        world.barrier();
        world.send(next(world), 1, longs(1));
        assertEquals(8, world.receive(previous(world), 1, zeros(8)).bytes());
        world.subscribe(ANY_SOURCE, 1, count).close();
        assertEquals(0, handled.get());
    }
}
