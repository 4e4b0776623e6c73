package dev.oriel.wire;

import dev.oriel.Route;
import java.util.BitSet;

/**
 * Where the job's ranks are, as agreed at start-up. Needs no lock.
 *
 * @param hosts for each rank, the lowest rank that shares memory with it. A host may be virtual
 * @param machines for each rank, the lowest rank that has the same kernel and network interfaces
 * @param withNics the ranks that use RDMA
 * @param underThisKernel the ranks that use the same physical memory as this one, whatever the route to them
 * @param isAutomatic whether RDMA may give way to TCP if a link does not work
 * @param ranksPerCpu the ranks under this kernel, divided by the CPUs that they may use and rounded up
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Topology(
        int rank,
        int[] hosts,
        int[] machines,
        BitSet withNics,
        BitSet underThisKernel,
        boolean isAutomatic,
        int ranksPerCpu) {
    public int size() {
        return hosts.length;
    }

    public int hostOf(int other) {
        return hosts[other];
    }

    public int machineOf(int other) {
        return machines[other];
    }

    public boolean sharesMemoryWith(int other) {
        return hosts[other] == hosts[rank];
    }

    /** The route that is planned. A channel knows which one is in use. */
    public Route routeTo(int other) {
        if (sharesMemoryWith(other)) {
            return other == rank ? Route.SELF : Route.SHARED_MEMORY;
        }
        return withNics.get(rank) && withNics.get(other) ? Route.RDMA : Route.TCP;
    }
}
