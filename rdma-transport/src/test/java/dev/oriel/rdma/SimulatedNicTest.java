package dev.oriel.rdma;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.transport.TransportProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The contract on the strict NIC: with mlx5's limits and with the tightest that the transport allows for, and with a
 * target that has only relaxed rkeys.
 */
@ParameterizedClass
@CsvSource({"1,false,false", "2,false,true", "3,true,false", "4,true,true"})
class SimulatedNicTest extends LinkContract {
    private final SimulatedFabric fabric;

    SimulatedNicTest(long seed, boolean tight, boolean relaxed) {
        fabric = SimulatedFabric.replayable(seed);
        fabric.nicOf(1).refusesStrictRkeys = relaxed;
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
