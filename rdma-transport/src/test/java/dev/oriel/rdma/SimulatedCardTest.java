package dev.oriel.rdma;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.transport.TransportProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** The contract on the strict card, with mlx5's limits and with the tightest that the transport allows for. */
@ParameterizedClass
@CsvSource({"1,false", "2,false", "3,true", "4,true"})
class SimulatedCardTest extends LinkContract {
    private final SimulatedFabric fabric;

    SimulatedCardTest(long seed, boolean tight) {
        fabric = SimulatedFabric.replayable(seed);
        if (tight) {
            fabric.maxMessageBytes = 64 * 1024;
            fabric.maxCompletions = 256;
        }
    }

    @Override
    TransportProvider provider() {
        return fabric.provider();
    }

    @AfterEach
    @Override
    void close() {
        super.close();
        fabric.assertHealthy();
        assertEquals(0, fabric.registrations());
    }
}
