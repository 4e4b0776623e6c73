package dev.oriel.conformance.resources;

import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Threads.inParallel;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.RankFailedException;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;

/** Memory that dies or loses its last reference while it is in use gives exceptions or data, never a crash. */
@SuppressWarnings("MustBeClosedChecker") // When an arena closes is the subject.
class LifetimeTest {
    private static final int ROUNDS = Math.max(3, Scale.down(9));
    private static final int BYTES = 200_000;

    private final SplittableRandom moments = new SplittableRandom(Job.SEED);

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3})
    void anOriginsArenaClosesUnderTraffic(Communicator world) {
        int target = next(world);
        try (Window window = world.allocate(BYTES);
                var _ = window.lockAll()) {
            for (int round = 0; round < ROUNDS; round++) {
                Arena arena = round % 2 == 0 ? Arena.ofShared() : world.newArena();
                MemorySegment buffer = arena.allocate(BYTES, 8);
                Threads.Running closer = atARandomMoment(() -> closeWhenNotInIo(arena));
                repeatUntilRefused(() -> {
                    window.put(target, 0, buffer.asSlice(0, BYTES / 4));
                    window.get(target, BYTES / 4, buffer.asSlice(BYTES / 4, BYTES / 4));
                    window.accumulate(target, BYTES / 2, buffer.asSlice(BYTES / 2), JAVA_LONG, Op.SUM);
                    window.flush(target);
                });
                closer.join();
                tolerateRefusal(() -> window.flush(target));

                MemorySegment back = zeros(BYTES);
                window.put(target, 0, pattern(round, BYTES));
                window.flush(target);
                window.get(target, 0, back);
                window.flush(target);
                assertPattern(round, back);
            }
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3})
    void aTargetsMemoryIsWithdrawnUnderTraffic(Communicator world) {
        for (int round = 0; round < ROUNDS; round++) {
            WindowKind.Opened opened = (round % 2 == 0 ? WindowKind.EXPOSED : WindowKind.DYNAMIC).open(world, BYTES);
            Window window = opened.window();
            if (world.rank() == 0) {
                pause();
                if (round % 3 == 0) {
                    closeWhenNotInIo(opened.arena());
                } else if (window instanceof DynamicWindow dynamic && round % 3 == 1) {
                    dynamic.detach(opened.base(0));
                } else {
                    window.close();
                }
                if (opened.local().scope().isAlive()) {
                    fill(opened.local(), round);
                }
            } else {
                repeatUntilRefused(() -> useUnderLock(window, 0, opened.base(0)));
            }
            world.barrier();
            if (opened.local().scope().isAlive()) {
                if (world.rank() == 0) {
                    assertPattern(round, opened.local());
                }
                tolerateRefusal(opened::close);
            }
            window.close();
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void aWindowClosesUnderItsOwnThreadsTraffic(Communicator world) {
        for (int round = 0; round < ROUNDS; round++) {
            try (WindowKind.Opened opened = WindowKind.inTurn(round).open(world, BYTES)) {
                Window window = opened.window();
                Threads.Running closer = atARandomMoment(() -> tolerateRefusal(window::close));
                inParallel(
                        Thread.ofPlatform().daemon(),
                        2,
                        _ -> repeatUntilRefused(() -> useUnderLock(window, next(world), opened.base(next(world)))));
                closer.join();
                assertThrows(IllegalStateException.class, window::lockAll);
            }
            assertEquals(world.size(), world.allReduce(1, Op.SUM));
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void aPendingReceiveWhoseArenaClosesThrowsAndLeavesTheLinkIntact(Communicator world) {
        for (int bytes : new int[] {8, BYTES}) {
            for (Arena arena : List.of(Arena.ofShared(), Arena.ofConfined(), world.newArena())) {
                Request receive = world.receiveAsync(previous(world), 0, arena.allocate(bytes));
                arena.close();
                world.barrier();
                world.send(next(world), 0, zeros(bytes));
                assertThrows(IllegalStateException.class, receive::await);
            }
        }
        MemorySegment got = zeros(BYTES);
        Request.awaitAll(
                world.sendAsync(next(world), 0, pattern(1, BYTES)), world.receiveAsync(previous(world), 0, got));
        assertPattern(1, got);
    }

    @OnEveryTransport(ranks = {2, 3})
    void aPendingSendWhoseArenaClosesDeliversItsDataOrThrows(Communicator world) {
        for (Arena arena : List.of(Arena.ofShared(), world.newArena())) {
            Request send = world.sendAsync(next(world), 0, fill(arena.allocate(BYTES), 1));
            closeWhenNotInIo(arena);
            world.barrier();
            MemorySegment got = zeros(BYTES);
            tolerateRefusal(() -> {
                world.receive(previous(world), 0, got);
                assertPattern(1, got);
            });
            tolerateRefusal(send::await);
        }
        assertEquals(world.size(), world.allReduce(1, Op.SUM));
    }

    @OnEveryTransport(ranks = 2)
    void buffersWithNoOtherReferenceSurviveACollection(Communicator world) {
        MemorySegment got = zeros(BYTES);
        try (Window window = world.expose(pattern(3, BYTES))) {
            Request unreferenced = world.receiveAsync(previous(world), 0, zeros(BYTES));
            world.sendAsync(next(world), 1, pattern(2, BYTES));
            world.barrier();
            if (world.rank() == 0) {
                System.gc();
            }
            world.barrier();
            world.send(next(world), 0, pattern(1, BYTES));
            assertEquals(BYTES, unreferenced.await().bytes());
            world.receive(previous(world), 1, got);
            assertPattern(2, got);
            window.fence();
            window.get(next(world), 0, got);
            window.fence();
            assertPattern(3, got);
        }
    }

    private static void useUnderLock(Window window, int target, long base) {
        try (var _ = window.lockShared(target)) {
            window.put(target, base + BYTES / 2, zeros(BYTES / 2));
            window.get(target, base + 8, zeros(BYTES / 4));
            window.fetchAndOp(target, base, JAVA_LONG, 1, Op.SUM);
        }
    }

    private Threads.Running atARandomMoment(Runnable action) {
        return Threads.start(() -> {
            pause();
            action.run();
        });
    }

    private void pause() {
        long nanos;
        synchronized (moments) {
            nanos = moments.nextLong(Scale.up(Duration.ofMillis(4)).toNanos());
        }
        LockSupport.parkNanos(nanos);
    }

    /** The JDK refuses to close an arena while a system call uses its memory. */
    private static void closeWhenNotInIo(Arena arena) {
        eventually(() -> tolerateRefusal(arena::close) || !arena.scope().isAlive());
    }

    private static void repeatUntilRefused(Runnable traffic) {
        while (tolerateRefusal(traffic)) {
            Thread.onSpinWait();
        }
    }

    /** Returns whether a call succeeded. No one has died, so it may not report a death. */
    private static boolean tolerateRefusal(Runnable call) {
        try {
            call.run();
            return true;
        } catch (IllegalStateException | IndexOutOfBoundsException | OrielException refused) {
            if (refused instanceof RankFailedException) {
                throw refused;
            }
            // The JDK interrupts a thread that it stops in the middle of an access to an arena that closes.
            var _ = Thread.interrupted();
            return false;
        }
    }
}
