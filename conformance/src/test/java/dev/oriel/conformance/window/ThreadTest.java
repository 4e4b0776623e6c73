package dev.oriel.conformance.window;

import static dev.oriel.WindowOption.LONG_ATOMICS;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Threads.inParallel;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.EpochException;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;

/** Many threads in a rank. */
class ThreadTest {
    private static final List<Supplier<Thread.Builder>> KINDS =
            List.of(() -> Thread.ofPlatform().daemon(), Thread::ofVirtual);

    @Tag(Scale.FULL_SPEED_ONLY)
    @OnEveryTransport(ranks = 16, seconds = 90)
    void sixteenRanksOfTwentyFourThreadsLeaveEveryCounterAtZero(Communicator world) {
        addAndSubtract(world, Thread.ofPlatform().daemon(), 24, 6);
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {1, 3})
    void virtualThreadsLeaveEveryCounterAtZero(Communicator world) {
        addAndSubtract(world, Thread.ofVirtual(), Scale.down(100), 3);
        addAndSubtract(world, Thread.ofVirtual(), Scale.down(100), 3, LONG_ATOMICS);
    }

    private static void addAndSubtract(
            Communicator world, Thread.Builder kind, int threads, int rounds, WindowOption... options) {
        try (Window window = world.allocate(8, options)) {
            try (var _ = window.lockAll()) {
                inParallel(kind, threads, thread -> {
                    for (int round = 0; round < rounds; round++) {
                        int target = (world.rank() + thread + round) % world.size();
                        window.accumulate(target, 0, JAVA_LONG, 1, Op.SUM);
                        window.flush(target);
                        assertTrue(window.fetchAndOp(target, 0, JAVA_LONG, -1, Op.SUM) >= 1);
                        window.flush(target);
                    }
                });
            }
            world.barrier();
            assertLongs(window.local(), 0);
        }
    }

    @Tag("slow")
    @OnEveryTransport(ranks = {1, 2, 3})
    void threadsOfOneRankTakeTurnsAtAnExclusiveLock(Communicator world) {
        int rounds = Scale.down(8);
        try (Window window = world.allocate(8)) {
            KINDS.forEach(kind -> inParallel(kind.get(), 4, thread -> {
                for (int i = 0; i < rounds; i++) {
                    long count;
                    try (var _ = window.lockExclusive(0)) {
                        count = window.get(0, 0, JAVA_LONG) + 1;
                        window.put(0, 0, JAVA_LONG, -1);
                        window.flush(0);
                        Thread.yield();
                        window.put(0, 0, JAVA_LONG, count);
                    }
                    try (var _ = thread % 2 == 0 ? window.lockShared(0) : window.lockAll()) {
                        assertTrue(window.get(0, 0, JAVA_LONG) >= count, "a reader met a writer, or missed a write");
                    }
                }
            }));
            world.barrier();
            assertLongs(window.local(), world.rank() == 0 ? 8L * rounds * world.size() : 0);
        }
    }

    @OnEveryTransport(ranks = {1, 3})
    void aSharedLockLastsUntilItsLastThreadLetsGo(Communicator world) {
        try (Window window = world.allocate(8)) {
            try (var _ = window.lockShared(next(world))) {
                Threads.start(() -> window.lockShared(next(world)).close()).join();
                window.put(next(world), 0, JAVA_LONG, 1);
            }
            assertThrows(EpochException.class, () -> window.flush(next(world)));
            world.barrier();
            assertLongs(window.local(), 1);
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void anEpochBelongsToTheRankAndAFlushCoversAllThreads(Communicator world) {
        int bytes = Scale.down(100_000);
        try (Window window = world.allocate(6L * bytes)) {
            Epoch epoch = window.lockAll();
            inParallel(
                    Thread.ofVirtual(),
                    6,
                    thread -> window.put(next(world), (long) thread * bytes, pattern(thread, bytes)));
            window.flush(next(world));
            world.barrier();
            for (long thread = 0; thread < 6; thread++) {
                assertPattern(thread, window.local().asSlice(thread * bytes, bytes));
            }
            Threads.start(epoch::close).join();
            window.fence();
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void threadsMoveLargeDataToOneTargetAtOnce(Communicator world) {
        int bytes = Scale.down(300_000);
        WindowKind.forEach(world, 4L * bytes, opened -> {
            try (var _ = opened.window().lockAll()) {
                inParallel(Thread.ofPlatform().daemon(), 4, thread -> {
                    long offset = opened.base(next(world)) + (long) thread * bytes;
                    try (Arena arena = thread % 2 == 0 ? Arena.ofConfined() : Arena.ofShared()) {
                        MemorySegment buffer = arena.allocate(bytes);
                        for (int round = 0; round < 3; round++) {
                            opened.window().put(next(world), offset, fill(buffer, 10L * thread + round));
                            opened.window().flush(next(world));
                            opened.window()
                                    .getAsync(next(world), offset, buffer.fill((byte) 0))
                                    .await();
                            assertPattern(10L * thread + round, buffer);
                        }
                    }
                });
            }
        });
    }

    @OnEveryTransport(ranks = {2, 3})
    void otherCallsFinishOnAnInterruptedThread(Communicator world) {
        Threads.start(() -> {
                    Thread.currentThread().interrupt();
                    try (Window window = world.allocate(100_000)) {
                        window.fence();
                        window.put(next(world), 0, pattern(1, 100_000));
                        window.fence();
                        assertPattern(1, window.local());
                        world.barrier();
                        try (var _ = window.lockExclusive(0)) {
                            window.fetchAndOp(0, 0, JAVA_LONG, 1, Op.SUM);
                        }
                        window.exchange(everyone(world)).close();
                        assertEquals(world.size(), world.allReduce(1, Op.SUM));
                        window.free();
                    }
                    assertTrue(Thread.interrupted(), "the flag is kept");
                })
                .join();
    }
}
