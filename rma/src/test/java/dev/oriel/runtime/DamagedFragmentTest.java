package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.logging.Logger;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import org.junit.jupiter.api.Test;

/** Rank 1's real traffic is damaged on its way to rank 0, which must neither crash, hang nor write outside its window. */
class DamagedFragmentTest {
    private static final int GUARD_BYTES = 4096;
    private static final int WINDOW_BYTES = 4096;
    private static final long[] AWKWARD = {
        0, -1, 1, 7, WINDOW_BYTES, WINDOW_BYTES - 1, -8, Long.MAX_VALUE, Long.MIN_VALUE, 1L << 32
    };

    @Tag("slow")
    @Property(tries = 1000, seed = "1", shrinking = ShrinkingMode.OFF)
    void theReceiverEndsWithItsGuardsIntact(@ForAll long seed) {
        Logger log = Logger.getLogger("dev.oriel");
        log.setUseParentHandlers(false);
        Simulation simulation = new Simulation(seed, 2);
        simulation.separateHosts();
        // A damaged request may be well formed and never answered. Only the sender's death ends that wait.
        simulation.onHang(() -> simulation.kill(1));
        try (Arena arena = Arena.ofShared()) {
            MemorySegment guarded = arena.allocate(2 * GUARD_BYTES + WINDOW_BYTES, 8);
            MemorySegment[] memories = {guarded.asSlice(GUARD_BYTES, WINDOW_BYTES), arena.allocate(WINDOW_BYTES, 8)};
            simulation.run(world -> {
                Window window = world.expose(memories[world.rank()]);
                Window allocated = world.allocate(WINDOW_BYTES);
                world.barrier();
                // Only now has rank 1's part of the barrier arrived.
                if (world.rank() == 0) {
                    simulation.network.tamper(
                            (sender, fragment) -> sender == 1 ? damage(fragment, simulation.random) : fragment);
                }
                FirstFailure expected = new FirstFailure();
                expected.attempt(() -> scatter(world, allocated));
                expected.attempt(allocated::close);
                expected.attempt(() -> exercise(world, window));
                expected.attempt(window::close);
            });
            assertFalse(
                    simulation.losses().getOrDefault(0, "").contains("inside a call"),
                    "no check refused the damage: " + simulation.losses());
            MemorySegment zeros = arena.allocate(GUARD_BYTES);
            assertEquals(-1, guarded.asSlice(0, GUARD_BYTES).mismatch(zeros));
            assertEquals(-1, guarded.asSlice(GUARD_BYTES + WINDOW_BYTES).mismatch(zeros));
        } finally {
            log.setUseParentHandlers(true);
        }
    }

    @Test
    void aFaultOfTheReceiversOwnHandlerCostsTheReceiver() {
        Simulation simulation = new Simulation(1, 3);
        simulation.run(world -> {
            Context context = ((GroupCommunicator) world).context;
            if (world.rank() == 0) {
                context.setHandler((_, _, _) -> {
                    throw new IllegalArgumentException("a bug");
                });
            } else if (world.rank() == 1) {
                world.send(0, 0, MemorySegment.NULL);
            }
            while (world.failedRanks().length == 0) {
                simulation.threads.park(10_000_000);
            }
        });
        assertEquals(Set.of(0), simulation.losses().keySet());
        assertTrue(simulation.losses().get(0).contains("a bug"), simulation.losses()::toString);
    }

    private static void scatter(Communicator world, Window window) {
        try (var _ = window.lockAll(Assertion.NO_CHECK)) {
            window.put(1 - world.rank(), 0, JAVA_LONG, 1);
            window.put(1 - world.rank(), WINDOW_BYTES - 8, JAVA_LONG, 2);
            window.accumulate(1 - world.rank(), 8, JAVA_LONG, 3, Op.MAX);
            window.accumulate(1 - world.rank(), 16, JAVA_LONG, 4, Op.MAX);
        }
    }

    private static void exercise(Communicator world, Window window) {
        int other = 1 - world.rank();
        MemorySegment data = MemorySegment.ofArray(new long[256]).fill((byte) 1);
        Datatype strided = Datatype.vector(256, 1, 2, Datatype.of(JAVA_LONG));
        try (var _ = window.lockExclusive(other)) {
            window.put(other, 0, strided, data);
            window.accumulate(other, 8, strided, data, Op.SUM);
            window.put(other, WINDOW_BYTES - 8, JAVA_LONG, -1);
            window.fetchAndOp(other, WINDOW_BYTES - 8, JAVA_LONG, 3, Op.BIT_XOR);
            window.compareAndExchange(other, 0, JAVA_INT, 0, 1);
            window.get(other, 0, strided, data);
            Datatype listed = Datatype.indexed(new long[] {1, 1, 1}, new long[] {511, 0, 7}, Datatype.of(JAVA_LONG));
            window.put(other, 0, listed, data.asSlice(0, 24));
            window.flush(other);
            window.accumulate(other, 0, listed, data.asSlice(0, 24), Op.SUM);
            window.signal(other, 255);
        }
        window.fence();
        window.exchange(other).close();
        Request large = world.sendAsync(other, 1, data);
        world.send(other, 2, data.asSlice(0, 64));
        world.receive(other, 2, window.local().asSlice(WINDOW_BYTES - 64));
        world.receive(other, 1, window.local().asSlice(WINDOW_BYTES - data.byteSize()));
        large.await();
        world.agree(true);
    }

    private static byte[] damage(byte[] fragment, SplittableRandom random) {
        if (random.nextInt(6) > 0) {
            return fragment;
        }
        // Mostly near the start, where a header is certain.
        int at = random.nextInt(random.nextInt(4) > 0 ? Math.min(48, fragment.length) : fragment.length);
        switch (random.nextInt(5)) {
            case 0 -> fragment[at] ^= (byte) (1 << random.nextInt(8));
            case 1 -> fragment[0] = (byte) random.nextInt(40);
            case 2 ->
                MemorySegment.ofArray(fragment)
                        .set(JAVA_LONG_UNALIGNED, at & -8, AWKWARD[random.nextInt(AWKWARD.length)]);
            case 3 -> random.nextBytes(fragment);
            default -> {
                return Arrays.copyOf(fragment, Math.max(8, at & -8));
            }
        }
        return fragment;
    }
}
