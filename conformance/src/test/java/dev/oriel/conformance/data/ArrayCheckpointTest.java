package dev.oriel.conformance.data;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** What checkpoints in memory and on disk have in common. A split stands for deaths. */
class ArrayCheckpointTest {
    @TempDir
    Path folder;

    @Tag("slow")
    @OnEveryTransport(ranks = 4)
    void arraysAndPartsComeBackOnFewerRanks(Communicator world) {
        for (Checkpoint checkpoint : List.of(Checkpoint.create(world, 1), Checkpoint.onDisk(world, folder))) {
            try (checkpoint) {
                assertEquals(OptionalLong.empty(), checkpoint.savedStep());
                try (GlobalArray u =
                                GlobalArray.of(JAVA_LONG, 9, 10, 11).ghosts(1).create(world);
                        GlobalArray v = GlobalArray.of(JAVA_LONG, 2).create(world)) {
                    assertThrows(IllegalStateException.class, () -> checkpoint.restore(world, u, v));
                    checkpoint.save(1, u);
                    checkpoint.restore(world, (_, _) -> {
                        throw new AssertionError("no part was saved");
                    });
                    Cells.fill(u, 2);
                    Cells.fill(v, 3);
                    checkpoint.save(-2, MemorySegment.ofArray(new long[world.rank()]), u, v);
                }
                assertEquals(OptionalLong.of(-2), checkpoint.savedStep());
                try (Communicator survivors = world.split(world.rank() == 1 ? 1 : 0, 0)) {
                    if (world.rank() != 1) {
                        restoreWithoutRankOne(checkpoint, survivors, world.rank());
                    }
                }
            }
        }
    }

    private static void restoreWithoutRankOne(Checkpoint checkpoint, Communicator survivors, int oldSelf) {
        try (GlobalArray u = GlobalArray.of(JAVA_LONG, 9, 10, 11).create(survivors);
                GlobalArray v = GlobalArray.of(JAVA_LONG, 2).ghosts(2).create(survivors)) {
            Cells.fill(u, 9);
            Cells.assertAllRefuse(survivors, IllegalArgumentException.class, () -> checkpoint.restore(survivors, u));
            Cells.assertAllRefuse(survivors, RuntimeException.class, () -> checkpoint.restore(survivors, u, u));
            Cells.assertHolds(u, 9);
            assertEquals(-2, checkpoint.restore(survivors, u, v));
            Cells.assertHolds(u, 2);
            Cells.assertHolds(v, 3);
            long[] handed = {0};
            checkpoint.restore(survivors, (oldRank, data) -> {
                assertEquals(oldRank == 1 ? 1 : oldSelf, oldRank);
                assertEquals(8L * oldRank, data.byteSize());
                handed[0] += 1L << (4 * oldRank);
            });
            assertEquals(0x1111, survivors.allReduce(handed[0], Op.SUM));
        }
    }
}
