package dev.oriel.conformance.data;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.RankFailedException;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import dev.oriel.conformance.Command;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.RankProgram;
import dev.oriel.data.Checkpoint;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checkpoints while real processes die. */
@Tag("slow")
class CheckpointDeathTest {
    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void aDeathDuringASaveLeavesOneWholeCheckpoint(Fabric fabric) throws IOException {
        String output = Launch.on(fabric, 5).options("--survive").run(DiesInSaves.class);
        assertEquals(
                2, output.lines().filter(line -> line.contains("outlived all")).count(), output);
    }

    @Test
    void everySurvivorLearnsThatAllCopiesOfAPartAreGone() throws IOException {
        String output = Launch.on(Fabric.SHM, 4).options("--survive").run(LosesAPart.class);
        assertEquals(
                2,
                output.lines()
                        .filter(line -> line.contains("old rank 1 is lost"))
                        .count(),
                output);
    }

    /** In each round rank 0 dies: just before some call of the second save, and at last at any moment of many saves. */
    static final class DiesInSaves implements RankProgram {
        @Override
        public void run(Communicator world) {
            Communicator members = world;
            for (String fatalCall : List.of("expose", "agree")) {
                AtomicBoolean armed = new AtomicBoolean();
                try (Checkpoint checkpoint = Checkpoint.create(
                        Parts.watched(members, call -> {
                            if (armed.get() && call.equals(fatalCall)) {
                                die();
                            }
                        }),
                        1)) {
                    Parts.save(checkpoint, members, 1);
                    armed.set(members.rank() == 0);
                    long committed = 1;
                    try {
                        Parts.save(checkpoint, members, 2);
                        committed = 2;
                        assertEquals("agree", fatalCall, "only a rank that has handed over its part can be spared");
                    } catch (RankFailedException e) {
                        assertEquals(0, e.rank());
                    }
                    Communicator survivors = members.shrink();
                    assertEquals(committed, Parts.restore(checkpoint, survivors, members.size()));
                    members = survivors;
                }
            }
            saveUntilADeath(members);
            System.out.println("rank " + world.rank() + " outlived all");
        }

        private static void saveUntilADeath(Communicator members) {
            try (Checkpoint checkpoint = Checkpoint.create(members, 1);
                    Window window = Parts.allocate(members)) {
                Parts.save(checkpoint, window, members.rank(), 0);
                if (members.rank() == 0) {
                    Thread.startVirtualThread(CheckpointDeathTest::die);
                }
                long committed = 0;
                try {
                    for (; ; committed++) {
                        Parts.save(checkpoint, window, members.rank(), committed + 1);
                    }
                } catch (RankFailedException | RevokedException e) {
                    members.revoke();
                }
                assertEquals(committed, Parts.restore(checkpoint, members.shrink(), members.size()));
            }
        }
    }

    static final class LosesAPart implements RankProgram {
        @Override
        public void run(Communicator world) {
            try (Checkpoint checkpoint = Checkpoint.create(world, 1)) {
                Parts.save(checkpoint, world, 1);
                if (world.rank() == 1 || world.rank() == 2) {
                    die();
                }
                try (Communicator survivors = world.shrink()) {
                    OrielException lost = assertThrows(
                            OrielException.class,
                            () -> checkpoint.restore(survivors, (_, _) -> {
                                throw new AssertionError("no restorer may run");
                            }));
                    System.out.println(lost.getMessage());
                }
            }
        }
    }

    private static void die() {
        Command.signal("KILL", ProcessHandle.current().pid());
    }
}
