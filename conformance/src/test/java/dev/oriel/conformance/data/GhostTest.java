package dev.oriel.conformance.data;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielTimeoutException;
import dev.oriel.RankLeftException;
import dev.oriel.Request;
import dev.oriel.conformance.Checks;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Ranks;
import dev.oriel.conformance.Scale;
import dev.oriel.data.GlobalArray;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

class GhostTest {
    @OnEveryTransport(ranks = 3)
    void anArrayOutlivesTheCommunicatorThatMadeIt(Communicator world) {
        GlobalArray made;
        try (Communicator copy = world.duplicate()) {
            made = GlobalArray.of(JAVA_LONG, 3).ghosts(1).periodic(0).create(copy);
        }
        try (GlobalArray array = made) {
            array.local().setAtIndex(JAVA_LONG, 1, world.rank());
            array.updateGhosts();
            assertEquals((world.rank() + 1) % 3, array.local().getAtIndex(JAVA_LONG, 2));
            world.barrier();
        }
    }

    private static final long UNTOUCHED = -1;

    /** The shapes are so small that many boxes are empty, or thinner than the ghosts. */
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {1, 2, 4, 5})
    void everyGhostShowsItsElementOfTheSameStep(Communicator world) {
        Random random = new Random(Job.SEED);
        for (int round = 0; round < 12; round++) {
            try (GlobalArray array = Cells.randomArray(world, random, 1 + round % 3, round == 11 ? 0 : 1)) {
                array.local().fill((byte) UNTOUCHED);
                for (int step = 0; step < 5; step++) {
                    Cells.fill(array, step);
                    array.updateGhosts();
                    assertGhostsHold(array, step);
                }
            }
        }
    }

    @OnEveryTransport(ranks = {1, 2, 4, 5})
    void everyGhostIsAddedToItsElement(Communicator world) {
        Random random = new Random(Job.SEED);
        for (int round = 0; round < 9; round++) {
            try (GlobalArray array = Cells.randomArray(world, random, 1 + round % 3, 1)) {
                long[] shape = array.shape();
                long[] sums = new long[(int) Cells.whole(array).elements()];
                Cells.forEach(Cells.own(array), array.ghostWidth(), at -> {
                    long value = 1 + Math.floorMod(31 * Arrays.hashCode(at) + world.rank(), 1000);
                    array.local().setAtIndex(JAVA_LONG, array.localIndex(at), value);
                    sums[(int) Cells.flat(shape, at)] += exists(array, at) ? value : 0;
                });
                array.accumulateGhosts(Op.SUM);
                world.allReduce(sums, Op.SUM);
                Cells.assertHolds(array, sums);

                array.updateGhosts();
                array.accumulateGhosts(Op.MIN);
                Cells.assertHolds(array, sums);
            }
        }
    }

    /** Opposite faces go to the rank itself, to one neighbour or to two, whichever axis is cut. */
    @OnEveryTransport(ranks = {1, 2, 3})
    void largeFacesWrapAround(Communicator world) {
        for (int round = 0; round < 6; round++) {
            int[] grid = {1, 1, 1};
            grid[round % 3] = 0;
            try (GlobalArray array = GlobalArray.of(JAVA_LONG, 25, 19, 11)
                    .grid(grid)
                    .ghosts(1 + round / 3)
                    .periodic(0, 1, 2)
                    .create(world)) {
                for (int step = 0; step < 2; step++) {
                    Cells.fill(array, step);
                    array.updateGhosts();
                    assertGhostsHold(array, step);
                }
            }
        }
    }

    @OnEveryTransport(ranks = 4)
    void anAsynchronousUpdateFreesTheBoxAtOnce(Communicator world) {
        List<Consumer<Request>> waysToWait = List.of(
                Request::await,
                request -> request.await(Duration.ofMinutes(1)),
                request -> request.toFuture().join(),
                request -> Checks.eventually(request::test),
                request -> assertEquals(0, Request.awaitAny(request)));
        try (GlobalArray array =
                GlobalArray.of(JAVA_LONG, 60, 50).ghosts(2).periodic(0, 1).create(world)) {
            for (int step = 0; step < waysToWait.size(); step++) {
                Request earlier = array.updateGhostsAsync();
                Cells.fill(array, step);
                Request request = array.updateGhostsAsync();
                Cells.fill(array, 99);
                waysToWait.get(step).accept(request);
                earlier.await();
                assertGhostsHold(array, step);
            }
        }
    }

    @OnEveryTransport(ranks = 4)
    void anUpdateWaitsForNeighboursOnly(Communicator world) {
        try (GlobalArray line = GlobalArray.of(JAVA_LONG, 8).ghosts(1).create(world)) {
            line.local().fill((byte) UNTOUCHED);
            Cells.fill(line, 1);
            if (world.rank() == 3) {
                Ranks.hear(world, 0);
                Ranks.hear(world, 2);
            }
            Request request = line.updateGhostsAsync();
            if (world.rank() == 2) {
                assertFalse(request.test());
                assertThrows(OrielTimeoutException.class, () -> request.await(Duration.ofMillis(1)));
                Ranks.tell(world, 3);
            }
            request.await();
            if (world.rank() == 0) {
                Ranks.tell(world, 3);
            }
            assertGhostsHold(line, 1);
        }
    }

    @OnEveryTransport(ranks = 3)
    void aNeighbourThatLeavesEndsTheWait(Communicator world) {
        try (GlobalArray ring =
                GlobalArray.of(JAVA_LONG, 9).ghosts(1).periodic(0).create(world)) {
            ring.updateGhosts();
            // A member that gives up the second update would also end a slower member's first.
            world.barrier();
            if (world.rank() != 0) {
                assertEquals(
                        0,
                        assertThrows(RankLeftException.class, ring::updateGhosts)
                                .rank());
            }
        }
    }

    private static boolean exists(GlobalArray array, long[] index) {
        long[] shape = array.shape();
        return IntStream.range(0, shape.length)
                .allMatch(axis -> array.grid().isPeriodic(axis)
                        ? shape[axis] > 0
                        : index[axis] >= 0 && index[axis] < shape[axis]);
    }

    private static void assertGhostsHold(GlobalArray array, long step) {
        long[] shape = array.shape();
        Cells.forEach(Cells.own(array), array.ghostWidth(), at -> {
            if (!Cells.own(array).contains(at)) {
                assertEquals(
                        exists(array, at) ? Cells.valueAt(shape, at, step) : UNTOUCHED,
                        array.local().getAtIndex(JAVA_LONG, array.localIndex(at)),
                        () -> Arrays.toString(at) + " of " + array + " on " + array.grid());
            }
        });
    }
}
