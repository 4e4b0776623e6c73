package dev.oriel.runtime;

import dev.oriel.Route;
import dev.oriel.wire.Topology;
import java.util.BitSet;
import java.util.Optional;

/**
 * The job's topology, as one rank sees it.
 *
 * @param hosts for each rank, the lowest rank that shares memory with it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record JobTopology(
        int rank,
        int[] hosts,
        int[] machines,
        BitSet cards,
        BitSet onThisMachine,
        Optional<Route> required,
        int ranksPerCpu)
        implements Topology {
    @Override
    public int size() {
        return hosts.length;
    }

    @Override
    public int hostOf(int other) {
        return hosts[other];
    }

    @Override
    public int machineOf(int other) {
        return machines[other];
    }

    @Override
    public Route routeTo(int other) {
        if (hosts[other] == hosts[rank]) {
            return other == rank ? Route.SELF : Route.SHARED_MEMORY;
        }
        return cards.get(rank) && cards.get(other) ? Route.RDMA : Route.TCP;
    }

    @Override
    public boolean isAutomatic() {
        return required.isEmpty();
    }

    @Override
    public boolean sharesMachineWith(int other) {
        return onThisMachine.get(other);
    }
}
