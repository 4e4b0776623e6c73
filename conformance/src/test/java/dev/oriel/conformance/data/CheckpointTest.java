package dev.oriel.conformance.data;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.data.Checkpoint;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Here a split stands for deaths: restoring asks only who is in the new communicator. */
class CheckpointTest {
    @OnEveryTransport
    void withoutADeathEachRankGetsItsOwnLatestPart(Communicator world) {
        try (Checkpoint checkpoint = Checkpoint.create(world, 2)) {
            Parts.save(checkpoint, world, 10);
            Parts.save(checkpoint, world, 20);
            assertEquals(20, Parts.restore(checkpoint, world, world.size()));
            checkpoint.restore(world, (oldRank, _) -> assertEquals(world.rank(), oldRank));
        }
    }

    @OnEveryTransport(ranks = 5)
    void twoCopiesSurviveAnyTwoLosses(Communicator world) {
        try (Checkpoint checkpoint = Checkpoint.create(world, 2)) {
            Parts.save(checkpoint, world, 3);
            for (int lost = 0; lost < 1 << 5; lost++) {
                if (Integer.bitCount(lost) == 2) {
                    int isLost = (lost >> world.rank()) & 1;
                    try (Communicator half = world.split(isLost, 0)) {
                        if (isLost == 0) {
                            assertEquals(3, Parts.restore(checkpoint, half, 5));
                        }
                    }
                }
            }
        }
    }

    @Test
    void oneCopySurvivesAWholeHostAndOutlivesItsCommunicator() {
        Job.onHosts("3,2:tcp").run(world -> {
            Communicator members = world.duplicate();
            try (Checkpoint checkpoint = Checkpoint.create(members, 1);
                    Communicator host = world.splitByHost()) {
                try (members) {
                    Parts.save(checkpoint, members, 4);
                }
                assertEquals(4, Parts.restore(checkpoint, host, 5));
                Parts.save(checkpoint, host, 5);
                assertEquals(5, Parts.restore(checkpoint, host, host.size()));
            }
        });
    }

    @OnEveryTransport(ranks = 4)
    void aRevocationAtAnyPointOfASaveLeavesThePreviousOne(Communicator world) {
        for (String fatalCall : List.of("allReduce", "allGather", "expose")) {
            AtomicBoolean armed = new AtomicBoolean();
            try (Communicator members = world.duplicate();
                    Checkpoint checkpoint = Checkpoint.create(
                            Parts.watched(members, call -> {
                                if (armed.get() && call.equals(fatalCall)) {
                                    members.revoke();
                                }
                            }),
                            1)) {
                Parts.save(checkpoint, world, 1);
                armed.set(world.rank() == 2);
                assertThrows(RevokedException.class, () -> Parts.save(checkpoint, world, 2));
                assertEquals(1, Parts.restore(checkpoint, world, 4));
            }
        }
    }

    @OnEveryTransport(ranks = 3, fabrics = Fabric.SHM)
    void misuseIsRefusedAndLeavesThePreviousSave(Communicator world) {
        assertThrows(IllegalArgumentException.class, () -> Checkpoint.create(world, -1));
        Checkpoint checkpoint = Checkpoint.create(world, Integer.MAX_VALUE);
        try (checkpoint;
                Window dynamic = world.dynamic()) {
            assertThrows(IllegalStateException.class, () -> checkpoint.restore(world, (_, _) -> {}));
            Parts.save(checkpoint, world, 1);
            assertThrows(IllegalArgumentException.class, () -> Parts.save(checkpoint, world, world.rank()));
            assertThrows(IllegalArgumentException.class, () -> checkpoint.save(2, dynamic));
            assertEquals(1, Parts.restore(checkpoint, world, 3));
        }
        checkpoint.close();
        assertThrows(IllegalStateException.class, () -> Parts.save(checkpoint, world, 2));
    }
}
