package dev.oriel.conformance.model;

import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import java.util.List;
import java.util.StringJoiner;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** Random jobs on the selected fabrics. */
final class Placements {
    private Placements() {}

    /** Where a job's ranks lie: {@code hosts} matters only to a mixed job. */
    record Placement(Fabric fabric, int ranks, String hosts) {
        Job job() {
            return fabric == Fabric.MIXED ? Job.onHosts(hosts) : Job.on(fabric, ranks);
        }
    }

    static Arbitrary<Placement> of(int ranks) {
        // For each rank: 0 joins the host before, 1 begins a host, 2 begins one that has no NIC.
        Arbitrary<List<Integer>> cuts =
                Arbitraries.integers().between(0, 2).list().ofSize(ranks);
        return Combinators.combine(Arbitraries.of(Fabric.selected()), cuts)
                .as((fabric, cut) -> new Placement(fabric, ranks, hosts(cut)));
    }

    private static String hosts(List<Integer> cuts) {
        StringJoiner hosts = new StringJoiner(",");
        int first = 0;
        for (int rank = 1; rank <= cuts.size(); rank++) {
            if (rank == cuts.size() || cuts.get(rank) > 0) {
                hosts.add((rank - first) + (cuts.get(first) == 2 ? ":tcp" : ""));
                first = rank;
            }
        }
        return hosts.toString();
    }
}
