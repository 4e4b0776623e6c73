package dev.oriel.conformance.failure.sweep;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertPattern;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.Request;
import dev.oriel.RevokedException;
import dev.oriel.conformance.Data;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a collective call does when one member cannot do its share, in more detail than the sweep asks for. */
class AbandonedCallTest {
    private static final int BYTES = 2 << 20;

    @Tag(Scale.RACY)
    @OnEveryTransport(ranks = 3)
    void anAllReduceWhoseMemoryIsClosedRevokes(Communicator world) {
        closeInTheMiddle(world, (team, data) -> team.allReduceAsync(data, data, JAVA_LONG, Op.SUM));
    }

    @Tag(Scale.RACY)
    @OnEveryTransport(ranks = 3)
    void aBroadcastWhoseMemoryIsClosedRevokes(Communicator world) {
        closeInTheMiddle(world, (team, data) -> team.broadcastAsync(1, data));
    }

    @OnEveryTransport(ranks = 3)
    void aSaveInMemoryOfAPartOutOfReachThrowsOnAll(Communicator world) {
        try (Checkpoint checkpoint = Checkpoint.create(world, 1)) {
            savePartsOutOfReach(world, checkpoint);
        }
    }

    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void soDoesOneOnDisk(Fabric fabric, @TempDir Path folder) {
        Job.on(fabric, 3).run(world -> {
            try (Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
                savePartsOutOfReach(world, checkpoint);
            }
        });
    }

    /** The other ranks begin only once the interrupt has had time to end the wait. */
    @OnEveryTransport(ranks = {2, 3})
    void anInterruptLeavesEveryUpdateOfGhostsRight(Communicator world) throws InterruptedException {
        try (GlobalArray array = GlobalArray.of(JAVA_LONG, 16L * world.size())
                .ghosts(1)
                .periodic(0)
                .create(world)) {
            for (int step = 0; step < 4; step++) {
                Line.fill(array, Ramp.of(step));
                boolean isStruck = step == 1 && world.rank() == 0;
                if (isStruck) {
                    Thread.currentThread().interrupt();
                } else if (step == 1) {
                    Threads.dawdle();
                }
                array.updateGhosts();
                assertEquals(isStruck, Thread.interrupted());
                Line.assertGhosts(array, Ramp.of(step));
            }
        }
    }

    /** Rank 1 closes its arena before the others have begun, so none of them can finish. */
    private static void closeInTheMiddle(Communicator world, BiFunction<Communicator, MemorySegment, Request> start) {
        try (Communicator team = world.duplicate()) {
            Request request = null;
            if (world.rank() == 1) {
                Arena arena = world.newArena();
                request = start.apply(team, arena.allocate(BYTES, Long.BYTES));
                Belongings.closeArena(arena);
            }
            world.barrier();
            if (request != null) {
                assertThrows(IllegalStateException.class, request::await);
            } else {
                assertThrows(
                        OrielException.class,
                        () -> start.apply(team, Data.zeros(BYTES)).await());
            }
            assertFalse(team.agree(world.rank() != 1));
            assertMentions(assertThrows(RevokedException.class, team::barrier), "ank 1", "closed");
            try (Communicator anew = team.shrink()) {
                assertEquals(3, anew.allReduce(1, Op.SUM));
            }
        }
    }

    /** Each rank in turn gives a part that is closed, and one that is confined to another thread. */
    private static void savePartsOutOfReach(Communicator world, Checkpoint checkpoint) {
        MemorySegment part = Data.pattern(world.rank(), 1000);
        checkpoint.save(1, part);
        try (Arena confined = Arena.ofConfined()) {
            MemorySegment foreign = confined.allocate(1000);
            MemorySegment closed;
            try (Arena arena = Arena.ofShared()) {
                closed = arena.allocate(1000);
            }
            for (int culprit = 0; culprit < world.size(); culprit++) {
                for (MemorySegment bad : List.of(foreign, closed)) {
                    MemorySegment own = world.rank() == culprit ? bad : Data.zeros(1000);
                    Class<? extends RuntimeException> expected = world.rank() != culprit
                            ? OrielException.class
                            : bad.scope().isAlive() ? WrongThreadException.class : IllegalStateException.class;
                    Threads.start(() -> assertThrows(expected, () -> checkpoint.save(2, own)))
                            .join();
                    assertEquals(1, checkpoint.restore(world, (owner, data) -> assertPattern(owner, data)));
                }
            }
        }
        checkpoint.save(3, part);
        assertEquals(OptionalLong.of(3), checkpoint.savedStep());
    }
}
