package dev.oriel.launcher;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How much of a host one rank's JVM should take. Left alone, each would size itself as if it had the whole host. */
record HostShare(int ranksOnHost, int cpusPerRank) {
    private static final Pattern COLLECTOR = Pattern.compile("-XX:\\+Use(Serial|Parallel|G1|Z|Shenandoah|Epsilon)GC");
    private static final Pattern SLURM_NODES = Pattern.compile("(\\d{1,6})(?:\\(x(\\d{1,6})\\))?");

    /**
     * The share of the host's memory for all ranks' heaps together. The rest is for windows, which are not on the heap.
     */
    private static final double ALL_HEAPS_PERCENT = 50;

    private static final double JVM_INITIAL_HEAP_PERCENT = 1.5625;
    private static final int MAX_CPUS_FOR_SERIAL_COLLECTOR = 2;

    static HostShare of(int ranksOnHost, int cpusOnHost) {
        // The launcher may have bound this rank to fewer.
        int available = Runtime.getRuntime().availableProcessors();
        return new HostShare(ranksOnHost, Math.clamp(cpusOnHost / ranksOnHost, 1, available));
    }

    static HostShare underClusterLauncher(Map<String, String> environment, int cpusOnHost) {
        for (String variable : List.of("MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE")) {
            if (count(environment, variable) > 0) {
                return of(count(environment, variable), cpusOnHost);
            }
        }
        // Flux gives only the totals. It comes before Slurm, under which it often runs.
        int fluxTasks = count(environment, "FLUX_JOB_SIZE");
        if (fluxTasks > 0) {
            return of(Math.ceilDiv(fluxTasks, Math.max(1, count(environment, "FLUX_JOB_NNODES"))), cpusOnHost);
        }
        return of(Math.max(1, slurmTasksOnThisNode(environment)), cpusOnHost);
    }

    private static int count(Map<String, String> environment, String variable) {
        String value = environment.getOrDefault(variable, "");
        return value.matches("\\d{1,6}") ? Integer.parseInt(value) : 0;
    }

    /** Slurm writes {@code 4(x2),3} for four tasks on each of two nodes and three on the next. */
    private static int slurmTasksOnThisNode(Map<String, String> environment) {
        int node = count(environment, "SLURM_NODEID");
        Matcher nodes = SLURM_NODES.matcher(environment.getOrDefault("SLURM_STEP_TASKS_PER_NODE", ""));
        while (nodes.find()) {
            node -= nodes.group(2) == null ? 1 : Integer.parseInt(nodes.group(2));
            if (node < 0) {
                return Integer.parseInt(nodes.group(1));
            }
        }
        return 1;
    }

    /**
     * Default flags, which the user's own override. The JVM refuses two collectors, so ours is left out if the user
     * names one.
     */
    List<String> jvmFlags(String usersFlags) {
        List<String> flags = new ArrayList<>();
        flags.add("-XX:MaxRAMPercentage=" + (float) (ALL_HEAPS_PERCENT / ranksOnHost));
        flags.add("-XX:InitialRAMPercentage=" + (float) (JVM_INITIAL_HEAP_PERCENT / ranksOnHost));
        if (cpusPerRank <= MAX_CPUS_FOR_SERIAL_COLLECTOR
                && !COLLECTOR.matcher(usersFlags).find()) {
            flags.add("-XX:+UseSerialGC");
        }
        if (ranksOnHost > 1) {
            flags.add("-XX:ParallelGCThreads=" + cpusPerRank);
            flags.add("-XX:CICompilerCount=" + Math.clamp(cpusPerRank / 2, 2, 12));
        }
        return flags;
    }
}
