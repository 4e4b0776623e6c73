package dev.oriel.conformance.check;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.check.Checked.assertClean;
import static dev.oriel.conformance.check.Checked.finding;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.RevokedException;
import dev.oriel.conformance.Fabric;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What an array's asynchronous calls fill is busy. A message stands for a load, which only an agent would see. */
class BusyArrayTest {
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void aGhostIsBusyUntilItsUpdateCompletes(Fabric fabric) {
        assertMentions(earlyReadOfAGhost(fabric, 3), "updateGhostsAsync at BusyArrayTest", "still writes them");
    }

    @Test
    void soIsOneThatWrapsAroundToItsOwnRank() {
        assertMentions(earlyReadOfAGhost(Fabric.SHM, 1), "updateGhostsAsync at BusyArrayTest");
    }

    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void theBoxTheBoundaryAndCompletedGhostsAreFree(Fabric fabric) {
        assertClean(fabric, 3, world -> {
            try (GlobalArray array = ring(world)) {
                long row = array.boxOf(world.rank()).start(0);
                Request update = array.updateGhostsAsync();
                read(world, array, row, 0);
                read(world, array, row - 1, -1);
                update.await();
                read(world, array, row - 1, 0);

                array.updateGhostsAsync().toFuture().join();
                read(world, array, row - 1, 0);

                var _ = array.updateGhostsAsync();
                array.updateGhosts();
                read(world, array, row - 1, 0);
            }
        });
    }

    @Test
    void anUpdateThatFailsFreesTheGhosts() {
        assertClean(Fabric.SHM, 2, world -> {
            Communicator team = world.duplicate();
            // Closing the world closes both.
            GlobalArray array = ring(team);
            world.barrier();
            if (world.rank() == 0) {
                Request update = array.updateGhostsAsync();
                team.revoke();
                assertThrows(RevokedException.class, update::await);
                read(world, array, -1, 0);
            }
            world.barrier();
        });
    }

    @Test
    void theDestinationOfAGetIsBusy() {
        for (boolean strided : new boolean[] {false, true}) {
            assertMentions(
                    finding(Fabric.SHM, 2, world -> {
                        try (GlobalArray matrix =
                                GlobalArray.of(JAVA_DOUBLE, 2, 2).create(world)) {
                            MemorySegment all = zeros(32);
                            Request get = strided
                                    ? matrix.getAsync(Box.of(new long[] {0, 0}, new long[] {2, 2}), all, 1, 2)
                                    : matrix.getAsync(Box.of(new long[2], new long[] {2, 2}), all);
                            read(world, all.asSlice(24));
                            get.await();
                        }
                    }),
                    "a get at BusyArrayTest",
                    "still writes them");
        }
    }

    private static Throwable earlyReadOfAGhost(Fabric fabric, int ranks) {
        return finding(fabric, ranks, world -> {
            try (GlobalArray array = ring(world)) {
                Request update = array.updateGhostsAsync();
                read(world, array, array.boxOf(world.rank()).start(0) - 1, 1);
                update.await();
            }
        });
    }

    private static GlobalArray ring(Communicator members) {
        return GlobalArray.of(JAVA_LONG, 6, 2).grid(0, 1).ghosts(1).periodic(0).create(members);
    }

    private static void read(Communicator world, GlobalArray array, long... index) {
        read(world, array.local().asSlice(8 * array.localIndex(index), 8));
    }

    private static void read(Communicator world, MemorySegment word) {
        world.sendReceive(world.rank(), word, world.rank(), zeros(8), 0);
    }
}
