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
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

class SubscriptionTest {
    private final AtomicBoolean flooded = new AtomicBoolean();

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

    /** The last level alone is far more than the ranks' credit, and more than their open rendezvous. */
    @Tag("slow")
    @OnEveryTransport(ranks = 2, seconds = 120)
    void handlersThatSendTwoSmallMessagesForEachFinish(Communicator world) {
        multiply(world, Scale.isSlow() ? 16 : 18, 8, data -> world.send(next(world), 0, data));
    }

    @OnEveryTransport(ranks = {1, 3})
    void handlersThatSendLargeMessagesRoundARingFinish(Communicator world) {
        multiply(world, 5, 100_000, data -> world.send(next(world), 0, data));
        multiply(
                world, 5, 100_000, data -> world.sendAsync(next(world), 0, data).await());
    }

    /** Each message holds its level, and each but those of the last level causes two more. */
    private static void multiply(Communicator world, int levels, int bytes, Consumer<MemorySegment> send) {
        AtomicInteger handled = new AtomicInteger();
        MemorySegment buffer = pattern(1, bytes);
        MemorySegment rest = pattern(1, bytes).asSlice(8);
        try (var _ = world.subscribe(previous(world), 0, message -> {
            long level = message.data().get(JAVA_LONG, 0);
            for (int i = 0; i < 2 && level < levels; i++) {
                buffer.set(JAVA_LONG, 0, level + 1);
                send.accept(buffer);
                // The source is free on return.
                buffer.set(JAVA_LONG, 0, levels);
            }
            handled.addAndGet(message.data().asSlice(8).mismatch(rest) < 0 ? 1 : 0);
        })) {
            MemorySegment first = pattern(1, bytes);
            first.set(JAVA_LONG, 0, 1);
            send.accept(first);
            eventually(() -> handled.get() == (1 << levels) - 1);
        }
        // Only after closing, or this subscription could take a message of the next round.
        world.barrier();
    }

    @Tag("slow")
    @OnEveryTransport(ranks = 3)
    void aHandlerThatPassesAFloodOnWaitsForItsReceiver(Communicator world) throws InterruptedException {
        int messages = 2000;
        if (world.rank() == 0) {
            for (int i = 0; i < messages; i++) {
                world.send(1, 0, zeros(8192));
            }
            flooded.set(true);
        }
        try (var _ = world.subscribe(0, 0, message -> world.send(2, 1, message.data()))) {
            if (world.rank() == 2) {
                Thread.sleep(300);
                assertFalse(flooded.get(), "16 MB wait somewhere");
                for (int i = 0; i < messages; i++) {
                    world.receive(1, 1, zeros(8192));
                }
            }
            world.barrier();
        }
    }

    @OnEveryTransport(ranks = 2)
    void closingACommunicatorHandlesWhatItsSubscriptionHasTaken(Communicator world) {
        AtomicInteger handled = new AtomicInteger();
        try (Communicator copy = world.duplicate()) {
            var _ = copy.subscribe(previous(copy), 0, _ -> {
                LockSupport.parkNanos(100_000);
                handled.incrementAndGet();
            });
            for (int i = 0; i < 200; i++) {
                copy.send(next(copy), 0, longs(i));
            }
            tell(copy, next(copy));
            hear(copy, previous(copy));
        }
        assertEquals(200, handled.get());
    }

    /** Each handler waits for a receive that the other rank, which is closing too, will never post. */
    @Tag("slow")
    @OnEveryTransport(ranks = 2, seconds = 10)
    void closingACommunicatorEndsAHandlerThatWaitsForAnotherRank(Communicator world) {
        AtomicBoolean started = new AtomicBoolean();
        AtomicBoolean ended = new AtomicBoolean();
        try (Communicator copy = world.duplicate()) {
            var _ = copy.subscribe(previous(copy), 0, _ -> {
                started.set(true);
                try {
                    copy.send(next(copy), 1, zeros(100_000));
                } finally {
                    ended.set(true);
                }
            });
            copy.send(next(copy), 0, longs(1));
            eventually(started::get);
        }
        eventually(ended::get);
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
