package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import dev.oriel.progress.Engine;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A rank's threads neither wait for each other's copies, nor are woken by each other's messages. */
@Timeout(30)
class BystanderTest {
    private static final int LONGS = 256 * 1024;

    private record Waiter(Thread thread, CompletableFuture<Void> outcome) {
        static Waiter of(Runnable call) {
            Thread[] thread = {null};
            var outcome = CompletableFuture.runAsync(
                    call, work -> thread[0] = Thread.ofPlatform().daemon().start(work));
            return new Waiter(thread[0], outcome);
        }

        long sleeps() {
            return ManagementFactory.getThreadMXBean()
                    .getThreadInfo(thread.threadId())
                    .getWaitedCount();
        }
    }

    @Test
    void aReceiveCopiesFromSharedMemoryWithoutTheLock() {
        Oriel.runLocal(2, world -> {
            try (Arena arena = world.newArena()) {
                MemorySegment data = arena.allocate(JAVA_LONG, LONGS);
                repeatUntilChangedUnderTheLock(world, data, round -> {
                    if (world.rank() == 0) {
                        world.receive(1, 0, data);
                    } else {
                        world.send(0, 0, data.fill((byte) round));
                    }
                });
            }
        });
    }

    @Test
    void aReductionCombinesWithoutTheLock() {
        Oriel.runLocal(2, world -> {
            MemorySegment data = MemorySegment.ofArray(new long[LONGS]).fill((byte) 1);
            // Rank 0 keeps the lower half. The products of odd numbers never settle at 0.
            repeatUntilChangedUnderTheLock(
                    world,
                    data.asSlice(0, data.byteSize() / 2),
                    _ -> world.allReduce(data, data, JAVA_LONG, Op.PRODUCT));
        });
    }

    @Test
    void aCollectiveCopiesItsOwnBlockWithoutTheLock() {
        Oriel.runLocal(1, world -> {
            MemorySegment source = MemorySegment.ofArray(new long[LONGS]);
            MemorySegment result = MemorySegment.ofArray(new long[LONGS]);
            repeatUntilChangedUnderTheLock(world, result, round -> world.allGather(source.fill((byte) round), result));
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"message", "revocation", "departure"})
    void waitersSleepThroughOtherMessagesAndWakeFor(String event) {
        Oriel.runLocal(2, world -> {
            try (Communicator quiet = world.duplicate()) {
                MemorySegment large = MemorySegment.ofArray(new long[LONGS]);
                List<Waiter> waiters = world.rank() == 1
                        ? List.of()
                        : List.of(
                                Waiter.of(() -> quiet.receive(1, 1, MemorySegment.NULL)),
                                Waiter.of(() -> quiet.receiveAsync(1, 2, MemorySegment.NULL)
                                        .await()),
                                Waiter.of(() -> quiet.probe(Communicator.ANY_SOURCE, 3)),
                                Waiter.of(() -> quiet.send(1, 4, large)));
                // Each naps at first. This ends only once none has woken during a long spell of traffic.
                for (long woken = 1; woken > 0; ) {
                    long before = waiters.stream().mapToLong(Waiter::sleeps).sum();
                    boolean asleep = waiters.stream().allMatch(waiter -> waiter.sleeps() > 0);
                    for (int i = 0; i < 50; i++) {
                        quiet.sendReceive(
                                1 - world.rank(), MemorySegment.NULL, 1 - world.rank(), MemorySegment.NULL, 0);
                        LockSupport.parkNanos(200_000);
                    }
                    long after = waiters.stream().mapToLong(Waiter::sleeps).sum();
                    woken = world.allReduce(asleep ? after - before : 1, Op.MAX);
                }
                if (world.rank() == 1) {
                    cause(event, quiet, large);
                }
                waiters.forEach(waiter -> assertEndsBy(event, waiter));
                world.barrier();
            }
        });
    }

    private static void cause(String event, Communicator quiet, MemorySegment large) {
        switch (event) {
            case "revocation" -> quiet.revoke();
            case "departure" -> quiet.close();
            default -> {
                List.of(1, 2, 3).forEach(tag -> quiet.send(0, tag, MemorySegment.NULL));
                assertEquals(large.byteSize(), quiet.receive(0, 4, large).bytes());
            }
        }
    }

    private static void assertEndsBy(String event, Waiter waiter) {
        if (event.equals("message")) {
            waiter.outcome.join();
        } else {
            Class<? extends Exception> expected =
                    event.equals("revocation") ? RevokedException.class : RankLeftException.class;
            assertInstanceOf(
                    expected,
                    assertThrows(CompletionException.class, waiter.outcome::join)
                            .getCause());
        }
    }

    /** Repeats a step until another thread of rank 0, while it holds the lock, has seen the memory change. */
    private static void repeatUntilChangedUnderTheLock(Communicator world, MemorySegment memory, LongConsumer step) {
        Engine engine = ((GroupCommunicator) world).context.engine();
        AtomicBoolean changed = new AtomicBoolean(world.rank() != 0);
        Waiter watcher = Waiter.of(() -> {
            while (!changed.get() && !engine.isHalted()) {
                engine.runLocked(() -> {
                    long before = sample(memory);
                    LockSupport.parkNanos(1_000_000);
                    changed.set(sample(memory) != before);
                });
                LockSupport.parkNanos(100_000);
            }
        });
        for (long round = 1; round < 5000 && world.allReduce(changed.get() ? 1 : 0, Op.MIN) == 0; round++) {
            step.accept(round);
        }
        assertTrue(changed.get());
        watcher.outcome.join();
    }

    private static long sample(MemorySegment memory) {
        return LongStream.range(0, 16)
                .map(part -> memory.get(JAVA_LONG, (part + 1) * memory.byteSize() / 16 - Long.BYTES))
                .sum();
    }
}
