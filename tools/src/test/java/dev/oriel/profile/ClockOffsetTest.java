package dev.oriel.profile;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Oriel;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ClockOffsetTest {
    private static final long HOUR_NANOS = TimeUnit.HOURS.toNanos(1);

    /** Each pair of ranks is a host, whose clock is hours off. A pair agrees exactly, and hosts far better than their clocks do. */
    @Test
    void ranksWithOtherClocksAgreeOnTheStart() {
        long[] starts = new long[7];
        Oriel.runLocal(starts.length, world -> {
            long skew = (world.rank() / 2 - 1) * HOUR_NANOS;
            starts[world.rank()] = ClockOffset.of(world, () -> System.nanoTime() + skew) - skew;
        });
        for (int rank = 0; rank < starts.length; rank++) {
            assertEquals(starts[rank & ~1], starts[rank]);
            assertTrue(Math.abs(starts[rank] - starts[0]) < HOUR_NANOS / 3600, Arrays.toString(starts));
        }
    }
}
