package dev.oriel.conformance.message;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.Communicator.ANY_TAG;
import static dev.oriel.Communicator.NO_RANK;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.RankLeftException;
import dev.oriel.Status;
import dev.oriel.TruncatedMessageException;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.SegmentKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

class SendReceiveTest {
    @OnEveryTransport(ranks = {1, 3})
    void aRingTurnsWithEveryKindOfSegmentAndInPlace(Communicator world) {
        int previous = (world.rank() + last(world)) % world.size();
        for (SegmentKind kind : SegmentKind.values()) {
            for (int bytes : new int[] {0, 24, 70_000}) {
                try (Arena arena = kind.newArena(world)) {
                    MemorySegment own = fill(kind.allocate(arena, bytes), world.rank());
                    MemorySegment other = kind.allocate(arena, bytes);
                    assertEquals(
                            new Status(previous, 5, bytes), world.sendReceive(next(world), own, previous, other, 5));
                    assertPattern(previous, other);
                    world.sendReceive(next(world), own, ANY_SOURCE, own, 6);
                    assertPattern(previous, own);
                }
            }
        }
    }

    @OnEveryTransport(ranks = 3)
    void aShiftEndsAtNoRank(Communicator world) {
        MemorySegment got = longs(-1);
        int from = world.rank() == 0 ? NO_RANK : world.rank() - 1;
        int to = world.rank() == last(world) ? NO_RANK : world.rank() + 1;
        assertEquals(
                from, world.sendReceive(to, longs(world.rank()), from, got, 0).source());
        assertLongs(got, world.rank() - 1);
    }

    @OnEveryTransport(ranks = 2)
    void aBadReceiveSendsNothingAndAFailedOneStillSends(Communicator world) {
        int peer = next(world);
        assertThrows(IndexOutOfBoundsException.class, () -> world.sendReceive(peer, zeros(8), 2, zeros(8), 0));
        assertThrows(IllegalArgumentException.class, () -> world.sendReceive(peer, zeros(8), peer, zeros(8), ANY_TAG));
        assertThrows(
                IllegalArgumentException.class,
                () -> world.sendReceive(peer, zeros(8), peer, zeros(8).asReadOnly(), 0));
        world.barrier();
        assertTrue(world.tryProbe(peer, ANY_TAG).isEmpty());
        world.barrier();
        MemorySegment got = zeros(70_000);
        if (world.rank() == 0) {
            assertThrows(
                    TruncatedMessageException.class,
                    () -> world.sendReceive(peer, pattern(7, 70_000), peer, zeros(4), 0));
        } else {
            world.sendReceive(peer, zeros(8), peer, got, 0);
            assertPattern(7, got);
            assertThrows(RankLeftException.class, () -> world.sendReceive(peer, got, peer, zeros(8), 0));
        }
    }
}
