package dev.oriel.conformance.collective;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Ranks.last;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.Tag;

/** Collectives whose data goes ahead of their call check, moves in parts, or needs no copy. */
class LargeDataTest {
    private static final int MIB = 1 << 20;

    @Tag("slow")
    @OnEveryTransport(ranks = {2, 3})
    void aDisagreementChangesNoResultAndLeavesNoDataBehind(Communicator world) {
        int extra = world.rank() == last(world) ? 8 : 0;
        try (Arena arena = world.newArena()) {
            MemorySegment source = fill(arena.allocate(3 * (MIB + 8)), world.rank());
            MemorySegment result = fill(arena.allocate(source.byteSize()), 9);
            for (long bytes : List.of(4096, 100_000, MIB)) {
                MemorySegment one = source.asSlice(0, bytes + extra);
                MemorySegment all = result.asSlice(0, world.size() * one.byteSize());
                MemorySegment same = result.asSlice(0, one.byteSize());
                for (Runnable call : List.<Runnable>of(
                        () -> world.broadcast(0, same),
                        () -> world.gather(0, one, all),
                        () -> world.scatter(0, source.asSlice(0, all.byteSize()), same),
                        () -> world.allGather(one, all),
                        () -> world.allToAll(all, all),
                        () -> world.allToAll(source.asSlice(0, all.byteSize()), all),
                        () -> world.allReduce(same, same, JAVA_LONG, Op.SUM),
                        () -> world.reduce(0, one, same, JAVA_LONG, Op.SUM),
                        () -> world.reduceScatter(source.asSlice(0, all.byteSize()), same, JAVA_LONG, Op.SUM))) {
                    assertMentions(assertThrows(OrielException.class, call::run), "the members disagree");
                }
            }
            assertPattern(9, result);
            world.broadcast(0, source);
            assertPattern(0, source);
        }
    }

    /** Without its credit, eager data would go by rendezvous, whose staged bytes are counted. */
    @Tag("slow")
    @OnEveryTransport(ranks = 2, fabrics = Fabric.TCP)
    void dataThatWentAheadOfAFailedCheckGivesItsCreditBack(Communicator world) {
        MemorySegment data = MemorySegment.ofArray(new byte[200_000]);
        for (int i = 0; i < 50; i++) {
            assertThrows(OrielException.class, () -> world.broadcast(0, data.asSlice(world.rank())));
        }
        world.broadcast(0, data);
        assertEquals(0, world.statistics().bytesCopied());
    }

    @Tag("slow")
    @OnEveryTransport(
            ranks = {2, 3},
            fabrics = {Fabric.SHM, Fabric.TCP, Fabric.RDMA})
    void largeDataInAnArenaIsNeverStaged(Communicator world) {
        try (Arena arena = world.newArena()) {
            MemorySegment all = arena.allocate((long) world.size() * MIB, Long.BYTES);
            MemorySegment other = arena.allocate(all.byteSize(), Long.BYTES);
            MemorySegment one = arena.allocate(MIB, Long.BYTES);
            world.broadcast(1, all);
            world.allGather(one, all);
            world.allToAll(all, other);
            world.allReduce(all, other, JAVA_LONG, Op.SUM);
            world.allReduce(all, all, JAVA_LONG, Op.SUM);
            world.reduce(1, all, other, JAVA_LONG, Op.SUM);
            world.reduceScatter(all, one, JAVA_LONG, Op.SUM);
            world.scan(one, one, JAVA_LONG, Op.SUM);
            assertEquals(0, world.statistics().bytesCopied());
        }
    }

    /** Parts end in the middle of these elements, and the last piece is shorter than the others. */
    @Tag("slow")
    @OnEveryTransport(ranks = {2, 3})
    void aFunctionGetsWholeElementsPartByPart(Communicator world) {
        int elements = 100_003;
        long[] values = new long[3 * elements];
        for (int i = 0; i < values.length; i++) {
            values[i] = i % 3 == 0 ? -1 : i;
        }
        MemorySegment data = MemorySegment.ofArray(values);
        world.allReduce(data, data, sequenceLayout(3, JAVA_LONG), (left, right) -> {
            assertTrue(left.byteSize() % 24 == 0 && left.byteSize() < MIB);
            for (long i = 0; i < left.byteSize() / Long.BYTES; i++) {
                long sum = left.getAtIndex(JAVA_LONG, i) + right.getAtIndex(JAVA_LONG, i);
                left.setAtIndex(JAVA_LONG, i, i % 3 == 0 ? -1 : sum);
            }
        });
        for (int i = 0; i < values.length; i++) {
            assertEquals(i % 3 == 0 ? -1 : (long) i * world.size(), values[i]);
        }
    }
}
