package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The news that all members have left comes down a tree, and so by other links than a receiver's answers. */
class DepartureTest {
    @Test
    void aSendOutlivesItsCommunicatorHoweverLateItsReceiverIsHeard() {
        for (int seed = 0; seed < 25; seed++) {
            int sender = seed / 5;
            int receiver = seed % 5;
            Simulation simulation = new Simulation(seed, 5);
            simulation.separateHosts();
            simulation.network.hold(sender, fragment -> FaultSimulationTest.has(fragment, RecordType.CLEAR_TO_SEND));
            simulation.inLulls(() -> simulation.network.hold(-1, _ -> false));
            simulation.run(world -> {
                Request send = null;
                try (Communicator copy = world.duplicate()) {
                    if (world.rank() == sender) {
                        send = copy.synchronousSend(receiver, 7, MemorySegment.NULL);
                    }
                    if (world.rank() == receiver) {
                        copy.receive(sender, 7, MemorySegment.NULL);
                    }
                }
                if (send != null) {
                    assertEquals(new Status(sender, 7, 0), send.await());
                }
                awaitRelease(simulation, world);
            });
        }
    }

    /** No thread waits for the send until the communicator is gone. */
    @ParameterizedTest
    @CsvSource({
        "departure, dev.oriel.RankLeftException",
        "revocation, dev.oriel.RevokedException",
        "death, dev.oriel.RankFailedException"
    })
    void aSendThatIsNeverReceivedKeepsNoCommunicator(String event, Class<? extends Exception> expected) {
        Simulation simulation = new Simulation(1, 3);
        simulation.separateHosts();
        simulation.run(world -> {
            Request send = null;
            try (Communicator copy = world.duplicate()) {
                if (world.rank() == 1) {
                    send = copy.synchronousSend(2, 0, MemorySegment.NULL);
                } else if (world.rank() == 2) {
                    simulation.threads.park(Simulation.TIMEOUT_NANOS / 10);
                    if (event.equals("revocation")) {
                        copy.revoke();
                    } else if (event.equals("death")) {
                        simulation.kill(2);
                        simulation.step(2);
                    }
                }
            }
            awaitRelease(simulation, world);
            if (send != null) {
                assertThrows(expected, send::await);
            }
        });
    }

    private static void awaitRelease(Simulation simulation, Communicator world) {
        while (!simulation.isLost(world.rank()) && simulation.contextsOf(world.rank()) > 1) {
            simulation.threads.park(10_000_000);
        }
    }
}
