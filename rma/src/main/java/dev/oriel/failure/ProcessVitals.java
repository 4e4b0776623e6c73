package dev.oriel.failure;

import dev.oriel.Route;
import dev.oriel.failure.Inquiry.State;
import dev.oriel.ffm.linux.Processes;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.transport.Transport;
import dev.oriel.wire.Topology;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The rule that a running rank is not dead. A paused JVM sends no heartbeats, so the evidence comes from outside it.
 * Two things must hold.
 *
 * <ul>
 *   <li>The process uses CPU time. A rank that can see the process checks that itself. Any other relies on the {@link
 *       dev.oriel.ffm.pmi.Watchdog}, which kills a silent process that uses none.
 *   <li>The network is not the cause of the silence. Either memory is shared, or the rank's kernel still answers.
 * </ul>
 */
public final class ProcessVitals implements Vitals {
    /** An idle JVM uses less than this share of a CPU, and a suspended one none. The watchdog has the same limit. */
    private static final double LEAST_CPU_SHARE = 0.01;

    private record Sample(long nanos, long cpuNanos) {}

    private final Topology topology;
    private final IntPredicate hasWatchdog;
    private final List<SharedMemory.Handle> processes;
    private final @Nullable Transport tcp;
    private final Map<Integer, Sample> samples = new HashMap<>();

    /** @param processes for each rank under this kernel, some memory that it keeps open until it stops */
    public ProcessVitals(
            Topology topology, IntPredicate hasWatchdog, List<SharedMemory.Handle> processes, @Nullable Transport tcp) {
        this.topology = topology;
        this.hasWatchdog = hasWatchdog;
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
            return hasWatchdog.test(rank) ? State.RUNNING : State.UNKNOWN;
        }
        Sample now = new Sample(System.nanoTime(), cpuNanos.getAsLong());
        Sample last = samples.put(rank, now);
        if (last == null) {
            return State.UNKNOWN;
        }
        long usedNanos = now.cpuNanos - last.cpuNanos;
        if (usedNanos == 0) {
            return State.SUSPENDED;
        }
        return usedNanos > LEAST_CPU_SHARE * (now.nanos - last.nanos) ? State.RUNNING : State.UNKNOWN;
    }

    private boolean isReachable(int rank) {
        return topology.routeTo(rank) == Route.SHARED_MEMORY
                || (tcp != null && tcp.connect(rank).isPeerPaused());
    }
}
