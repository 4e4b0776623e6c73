package dev.oriel.launcher;

import dev.oriel.ffm.libc.ThisProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;

/** This host's CPUs, and their division among ranks. */
final class Cpus {
    private static final Path SYSTEM = Path.of("/sys/devices/system/cpu");

    private Cpus() {}

    /** The CPUs that this process may use, ordered so that those of one core and one socket are adjacent. */
    static List<Integer> allowedInTopologyOrder() {
        return ThisProcess.allowedCpus().stream()
                .mapToObj(cpu -> new Place(topology(cpu, "physical_package_id"), topology(cpu, "core_id"), cpu))
                .sorted(Comparator.comparingInt(Place::socket).thenComparingInt(Place::core))
                .map(Place::cpu)
                .toList();
    }

    private record Place(int socket, int core, int cpu) {}

    private static int topology(int cpu, String attribute) {
        try {
            return Integer.parseInt(Files.readString(SYSTEM.resolve("cpu" + cpu, "topology", attribute))
                    .strip());
        } catch (IOException hiddenByContainer) {
            return 0;
        }
    }

    /**
     * A rank's share, which is a range of adjacent CPUs. If there are more ranks than CPUs, neighbouring ranks share
     * one.
     */
    static BitSet shareOf(int rank, int ranks, List<Integer> cpus) {
        int first = rank * cpus.size() / ranks;
        int end = Math.max(first + 1, (rank + 1) * cpus.size() / ranks);
        BitSet share = new BitSet();
        cpus.subList(first, end).forEach(share::set);
        return share;
    }
}
