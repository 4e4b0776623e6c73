package dev.oriel.runtime;

import dev.oriel.Route;
import dev.oriel.group.Vitals;
import dev.oriel.shm.Processes;
import dev.oriel.shm.SharedMemory;
import dev.oriel.transport.Transport;
import dev.oriel.wire.Topology;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The rule that a running rank is not dead. A paused JVM sends no heartbeats, so the evidence comes from outside it.
 * Two things must hold.
 *
 * <ul>
 *   <li>The process uses CPU time. A rank that can see the process looks for itself. Any other relies on the {@link
 *       Watchdog}, which kills a silent process that uses none.
 *   <li>The network is not the cause of the silence. Either memory is shared, or the rank's kernel still answers.
 * </ul>
 */
final class ProcessVitals implements Vitals {
    /** An idle JVM uses less than this share of a CPU, and a stopped one none. The watchdog has the same limit. */
    private static final double LEAST_CPU_SHARE = 0.01;

    private record Sample(long nanos, long cpuNanos) {}

    private final Topology topology;
    private final List<Introduction> ranks;
    private final List<SharedMemory.Handle> processes;
    private final @Nullable Transport tcp;
    private final Map<Integer, Sample> samples = new HashMap<>();

    /** @param processes for each rank under this kernel, some memory that it keeps open until it stops */
    ProcessVitals(
            Topology topology, List<Introduction> ranks, List<SharedMemory.Handle> processes, @Nullable Transport tcp) {
        this.topology = topology;
        this.ranks = ranks;
        this.processes = processes;
        this.tcp = tcp;
    }

    @Override
    public State stateOf(int rank) {
        State process = stateOfProcess(rank);
        return process != State.RUNNING || isReachable(rank) ? process : State.UNKNOWN;
    }

    private State stateOfProcess(int rank) {
        OptionalLong cpuNanos = Processes.cpuNanosOf(processes.get(rank));
        if (cpuNanos.isEmpty()) {
            return ranks.get(rank).hasWatchdog() ? State.RUNNING : State.UNKNOWN;
        }
        Sample now = new Sample(System.nanoTime(), cpuNanos.getAsLong());
        Sample last = samples.put(rank, now);
        if (last == null) {
            return State.UNKNOWN;
        }
        long usedNanos = now.cpuNanos - last.cpuNanos;
        if (usedNanos == 0) {
            return State.STOPPED;
        }
        return usedNanos > LEAST_CPU_SHARE * (now.nanos - last.nanos) ? State.RUNNING : State.UNKNOWN;
    }

    private boolean isReachable(int rank) {
        return topology.routeTo(rank) == Route.SHARED_MEMORY
                || (tcp != null && tcp.connect(rank).isPeerPaused());
    }
}
