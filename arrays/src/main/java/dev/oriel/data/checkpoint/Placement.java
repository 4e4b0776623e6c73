package dev.oriel.data.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Which ranks hold the copies of each rank's part. Every member computes the same placement. */
final class Placement {
    private final List<List<Integer>> hosts = new ArrayList<>();
    private final int[] hostOf;
    private final int[] indexOnHost;
    private final int holders;

    /** Each rank has a host id, which is the same for ranks on one host. */
    Placement(int[] hostIds, int copies) {
        hostOf = new int[hostIds.length];
        indexOnHost = new int[hostIds.length];
        holders = 1 + Math.min(copies, hostIds.length - 1);
        Map<Integer, Integer> hostById = new HashMap<>();
        for (int rank = 0; rank < hostIds.length; rank++) {
            if (hostById.putIfAbsent(hostIds[rank], hosts.size()) == null) {
                hosts.add(new ArrayList<>());
            }
            hostOf[rank] = requireNonNull(hostById.get(hostIds[rank]));
            indexOnHost[rank] = hosts.get(hostOf[rank]).size();
            hosts.get(hostOf[rank]).add(rank);
        }
    }

    /** Finds out which members share a host. Collective. */
    static Placement of(Communicator communicator, int copies) {
        int[] hostIds = new int[communicator.size()];
        try (Communicator host = communicator.splitByHost()) {
            int[] firstOnHost = IntStream.range(0, communicator.size())
                    .filter(rank -> communicator.rankIn(host, rank) == 0)
                    .toArray();
            communicator.allGather(MemorySegment.ofArray(firstOnHost), MemorySegment.ofArray(hostIds));
        }
        return new Placement(hostIds, copies);
    }

    /**
     * Returns the holders in order: the owner, then one rank on each of the following hosts, then a second on each and
     * so on, and last the other ranks on the owner's host. Ranks of one host start at different places, which spreads
     * the load.
     */
    List<Integer> holdersOf(int owner) {
        List<Integer> chosen = new ArrayList<>(List.of(owner));
        List<Integer> home = hosts.get(hostOf[owner]);
        int wantedByNow = Math.min(holders, 1 + hostOf.length - home.size());
        for (int round = 0; chosen.size() < wantedByNow; round++) {
            for (int distance = 1; distance < hosts.size() && chosen.size() < wantedByNow; distance++) {
                List<Integer> host = hosts.get((hostOf[owner] + distance) % hosts.size());
                if (round < host.size()) {
                    chosen.add(host.get((indexOnHost[owner] + round) % host.size()));
                }
            }
        }
        for (int distance = 1; chosen.size() < holders; distance++) {
            chosen.add(home.get((indexOnHost[owner] + distance) % home.size()));
        }
        return chosen;
    }

    int[] ownersHeldBy(int holder) {
        return IntStream.range(0, hostOf.length)
                .filter(owner -> holdersOf(owner).contains(holder))
                .toArray();
    }
}
