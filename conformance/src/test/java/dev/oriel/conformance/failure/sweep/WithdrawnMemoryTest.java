package dev.oriel.conformance.failure.sweep;

import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.tell;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import dev.oriel.conformance.Data;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.data.Checkpoint;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;

/** Memory that goes while other ranks copy from it costs them neither an interrupt nor an exception of the JDK's. */
@Tag(Scale.RACY)
class WithdrawnMemoryTest {
    private static final int ROUNDS = Scale.down(12);
    private static final int BYTES = 1 << 20;

    @OnEveryTransport(ranks = 3)
    void readersOfARankThatThrowsStayInTheTeam(Communicator world) {
        for (int round = 0; round < ROUNDS; round++) {
            List<Integer> sizes = new ArrayList<>();
            try (Communicator members = world.duplicate()) {
                Runnable run = () -> members.survive(team -> {
                    sizes.add(team.size());
                    if (team.size() == world.size()) {
                        readUntilRankZeroThrows(team);
                    }
                });
                if (world.rank() == 0) {
                    assertThrows(ArithmeticException.class, run::run);
                } else {
                    run.run();
                    assertEquals(List.of(3, 2), sizes);
                }
            }
            assertFalse(Thread.interrupted(), "an interrupt that no one sent");
        }
    }

    /** Rank 0 has a large part, so it is waiting for the others when the revocation comes, and withdraws it at once. */
    @Tag("slow")
    @OnEveryTransport(ranks = 3)
    void aSaveInMemoryThatIsRevokedWhileItCopiesKeepsTheLastOne(Communicator world) {
        MemorySegment small = Data.pattern(world.rank(), 8);
        MemorySegment large = Data.zeros(world.rank() == 0 ? Scale.down(32 * BYTES) : 8);
        for (int round = 0; round < 3; round++) {
            long delayNanos = 500_000L << round;
            AtomicBoolean isArmed = new AtomicBoolean();
            List<Threads.Running> revokers = new ArrayList<>();
            try (Communicator team = world.duplicate();
                    Checkpoint checkpoint = Checkpoint.create(
                            beforeEachGet(Communicator.class, team, () -> {
                                if (isArmed.getAndSet(false)) {
                                    revokers.add(Threads.start(() -> {
                                        LockSupport.parkNanos(delayNanos);
                                        team.revoke();
                                    }));
                                }
                            }),
                            2)) {
                checkpoint.save(0, small);
                isArmed.set(world.rank() == 1);
                AtomicLong saved = new AtomicLong();
                assertThrows(RevokedException.class, () -> {
                    while (true) {
                        checkpoint.save(saved.get() + 1, large);
                        saved.incrementAndGet();
                    }
                });
                assertFalse(Thread.interrupted(), "an interrupt that no one sent");
                revokers.forEach(Threads.Running::join);
                MemorySegment expected = saved.get() == 0 ? small : large;
                assertEquals(
                        saved.get(), checkpoint.restore(world, (_, data) -> assertEquals(-1, data.mismatch(expected))));
            }
        }
    }

    /** Wraps a communicator, and the windows that it makes. */
    private static <T> T beforeEachGet(Class<T> type, T wrapped, Runnable action) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (_, method, arguments) -> {
                    if (method.getName().equals("get")) {
                        action.run();
                    }
                    try {
                        Object result = method.invoke(wrapped, arguments);
                        return result instanceof Window window ? beforeEachGet(Window.class, window, action) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    private static void readUntilRankZeroThrows(Communicator team) {
        try (Arena arena = team.newArena();
                Window window = team.expose(Data.fill(arena.allocate(BYTES), team.rank()))) {
            if (team.rank() == 0) {
                hear(team, 1);
                hear(team, 2);
                throw new ArithmeticException();
            }
            MemorySegment expected = Data.pattern(0, BYTES);
            MemorySegment copy = arena.allocate(BYTES);
            try (var _ = window.lockShared(0)) {
                for (long read = 0; ; read++) {
                    window.get(0, 0, copy);
                    window.flush(0);
                    assertEquals(-1, copy.mismatch(expected));
                    if (read == 0) {
                        tell(team, 0);
                    }
                }
            }
        }
    }
}
