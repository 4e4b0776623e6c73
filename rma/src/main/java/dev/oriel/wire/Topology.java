package dev.oriel.wire;

import dev.oriel.Route;

/** Where the job's ranks are, as agreed at start-up. Needs no lock. */
public interface Topology {
    int rank();

    int size();

    /** A number that ranks share if they are on one host, real or virtual. */
    int hostOf(int rank);

    /** The lowest rank that has this one's kernel and network interfaces. Ranks that differ in it are apart. */
    int machineOf(int rank);

    /** The planned route. With automatic routes, RDMA may yet give way to TCP when the link is tried. */
    Route routeTo(int rank);

    boolean isAutomatic();

    /** Whether the rank runs under this kernel, and so draws on the same memory, whatever the route to it. */
    boolean sharesMachineWith(int rank);

    /** The ranks on this machine, divided by the CPUs that they may use and rounded up. */
    int ranksPerCpu();

    /** Whether the rank's memory can be mapped here. */
    default boolean sharesMemoryWith(int rank) {
        Route route = routeTo(rank);
        return route == Route.SELF || route == Route.SHARED_MEMORY;
    }
}
