package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.RankFailedException;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Counts the fragments of common calls in a simulated job with a host for each rank. */
class GrowthTest {
    private static final int RANKS = Integer.getInteger("simulation.ranks", 128);
    private static final int LOG_RANKS = Integer.SIZE - Integer.numberOfLeadingZeros(RANKS - 1);
    /** Each call starts on all ranks at once, when the last is long over. */
    private static final long SLOT_NANOS = 2_000_000_000;
    /** So long that the time of a call counts its steps. */
    private static final long DELAY_NANOS = 10_000_000;

    private record Cost(long fragments, long bytes, long steps) {
        Cost max(Cost other) {
            return new Cost(
                    Math.max(fragments, other.fragments), Math.max(bytes, other.bytes), Math.max(steps, other.steps));
        }
    }

    private final Simulation simulation = new Simulation(1, RANKS);
    /** The most of any rank. */
    private final Map<String, Cost> costs = new LinkedHashMap<>();

    private final long[] fragments = new long[RANKS];
    private final long[] bytes = new long[RANKS];

    @Tag("slow")
    @Test
    void commonCallsTakeLogarithmicallyManyFragmentsAndSteps() {
        simulation.separateHosts();
        simulation.threads.runInOrder();
        simulation.network.fixedDelayNanos = DELAY_NANOS;
        simulation.network.tamper((sender, fragment) -> {
            fragments[sender]++;
            bytes[sender] += fragment.length;
            return fragment;
        });
        simulation.run(world -> {
            Window[] window = {null};
            count(world, "allocate", () -> window[0] = world.allocate(8));
            count(world, "fence", window[0]::fence);
            count(world, "allReduce of 8 bytes", () -> assertEquals(RANKS, world.allReduce(1, Op.SUM)));
            count(world, "scan of 8 bytes", () -> scan(world, 1));
            count(world, "scan of 24 KiB", () -> scan(world, 3 * 1024));
            count(world, "puts and signals to 6 neighbours", () -> greetNeighbours(window[0]));
            count(world, "free", window[0]::free);
            count(world, "closing after a death", () -> closeAfterADeath(world));
        });
        costs.forEach((call, most) -> System.out.printf(
                "%d ranks, %s: %d fragments, %d bytes, %d steps%n",
                RANKS, call, most.fragments, most.bytes, most.steps));
        costs.forEach((call, most) -> assertTrue(Math.max(most.fragments, most.steps) <= 16 * LOG_RANKS, call));
    }

    /** What updateGhosts does. */
    private static void greetNeighbours(Window window) {
        try (var _ = window.lockAll(Assertion.NO_CHECK)) {
            for (int distance : new int[] {1, -1, 5, -5, 25, -25}) {
                window.putAndSignal(
                        Math.floorMod(window.rank() + distance, RANKS), 0, MemorySegment.ofArray(new long[1]), 0);
            }
            window.awaitSignal(0, 6);
        }
    }

    private void closeAfterADeath(Communicator world) {
        if (world.rank() == RANKS / 3) {
            simulation.kill(world.rank());
        }
        assertThrows(RankFailedException.class, world::barrier);
        world.close();
    }

    private static void scan(Communicator world, int longs) {
        long[] values = new long[longs];
        Arrays.fill(values, 1);
        world.scan(MemorySegment.ofArray(values), MemorySegment.ofArray(values), JAVA_LONG, Op.SUM);
        assertTrue(Arrays.stream(values).allMatch(sum -> sum == world.rank() + 1));
    }

    private void count(Communicator world, String name, Runnable call) {
        long start = (simulation.threads.now() / SLOT_NANOS + 1) * SLOT_NANOS;
        while (simulation.threads.now() < start) {
            simulation.threads.park(start - simulation.threads.now());
        }
        int rank = world.rank();
        fragments[rank] = 0;
        bytes[rank] = 0;
        call.run();
        simulation.noteProgress();
        long steps = (simulation.threads.now() - start) / DELAY_NANOS;
        if (simulation.isLost(rank)) {
            return;
        }
        costs.merge(name, new Cost(fragments[rank], bytes[rank], steps), Cost::max);
    }
}
