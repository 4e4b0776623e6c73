package dev.oriel.verify;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Which ranks share a host, and which pairs of ranks test their link in each round. Every rank computes the same
 * schedule.
 */
final class Schedule {
    static final int NO_ONE = -1;

    /** Limits the rounds, so that a large job takes no longer than one of 16 hosts. */
    private static final int MAX_ROUNDS = 15;

    private static final int MAX_CONTENDED_HOSTS = 4;

    /** The ranks of each host. Each list starts with one rank for each of the host's ports. */
    final List<List<Integer>> hosts;

    private final int[] hostOfRank;
    private final int mostPorts;

    /** @param leaders for each rank, the lowest rank of its host */
    Schedule(int[] leaders, int[] ports) {
        Map<Integer, List<Integer>> byLeader = new TreeMap<>();
        List<Integer> repeats = new ArrayList<>();
        Set<List<Integer>> seen = new HashSet<>();
        for (int rank = 0; rank < leaders.length; rank++) {
            List<Integer> host = byLeader.computeIfAbsent(leaders[rank], _ -> new ArrayList<>());
            (seen.add(List.of(leaders[rank], ports[rank])) ? host : repeats).add(rank);
        }
        mostPorts = byLeader.values().stream().mapToInt(List::size).max().orElse(1);
        repeats.forEach(rank -> requireNonNull(byLeader.get(leaders[rank])).add(rank));
        hosts = List.copyOf(byLeader.values());
        hostOfRank = new int[leaders.length];
        for (int host = 0; host < hosts.size(); host++) {
            for (int rank : hosts.get(host)) {
                hostOfRank[rank] = host;
            }
        }
    }

    int hostOf(int rank) {
        return hostOfRank[rank];
    }

    /** One round within the hosts, and enough between them for every pair of hosts and every port. */
    int rounds() {
        int seats = hosts.size() + hosts.size() % 2;
        return hosts.size() == 1 ? 1 : 1 + Math.min(MAX_ROUNDS, (seats - 1) * Math.min(mostPorts, MAX_ROUNDS));
    }

    /**
     * A host is in one pair at a time, so that no other pair disturbs the measurement. The only rank of a job is its
     * own partner.
     */
    int partnerOf(int rank, int round) {
        List<Integer> own = hosts.get(hostOf(rank));
        if (round == 0) {
            if (own.size() == 1) {
                return hosts.size() == 1 ? rank : NO_ONE;
            }
            return rank == own.getFirst() ? own.getLast() : rank == own.getLast() ? own.getFirst() : NO_ONE;
        }
        int other = opponentOf(hostOf(rank), round - 1);
        return other < hosts.size() && representativeOf(hostOf(rank), round - 1) == rank
                ? representativeOf(other, round - 1)
                : NO_ONE;
    }

    private int representativeOf(int host, int round) {
        int perTournament = (hosts.size() - 1) | 1;
        // Each tournament starts one port further on, so that the round in which a host sits out does not always skip
        // the same port.
        int turn = round % perTournament + round / perTournament;
        return hosts.get(host).get(turn % mostPorts % hosts.get(host).size());
    }

    /** A round-robin tournament. With an odd number of hosts, the last seat is empty. */
    private int opponentOf(int host, int round) {
        int last = (hosts.size() - 1) | 1;
        int pivot = (int) ((long) round * Math.max(1, last / MAX_ROUNDS) % last);
        return host == last ? pivot : host == pivot ? last : Math.floorMod(2 * pivot - host, last);
    }

    /** The ranks whose memory a rank contends for: the first of its own host and of the next few. */
    int[] contendedBy(int rank) {
        return IntStream.range(0, Math.min(hosts.size(), MAX_CONTENDED_HOSTS))
                .map(step -> hosts.get((hostOf(rank) + step) % hosts.size()).getFirst())
                .toArray();
    }
}
