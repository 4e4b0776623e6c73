package dev.oriel.check;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Who waits for whom in a deadlock. */
final class WaitGraph {
    static final int MAX_RANKS_SHOWN = 16;

    /** The rank that must act first, or a negative number if there is none, and a description of the wait. */
    private record Edge(int to, String words) {}

    private final List<BlockedRank> blockedRanks;
    private final Map<Integer, Edge> edges = new LinkedHashMap<>();

    WaitGraph(List<BlockedRank> blockedRanks) {
        this.blockedRanks = blockedRanks;
        blockedRanks.forEach(blocked -> edges.put(blocked.rank(), edgeFrom(blocked)));
    }

    /** Names a cycle if the waits form one, then says what each rank waits for, those in the cycle first. */
    String describe() {
        List<Integer> cycle = findCycle();
        StringBuilder text = new StringBuilder("a deadlock");
        if (cycle.isEmpty()) {
            text.append(", in which every rank waits for something that none will do:");
        } else {
            text.append(", the cycle ");
            cycle.stream()
                    .limit(MAX_RANKS_SHOWN)
                    .forEach(rank -> text.append(rank).append(" -> "));
            text.append(cycle.size() > MAX_RANKS_SHOWN ? "... -> " : "")
                    .append(cycle.getFirst())
                    .append(':');
        }
        Stream.concat(cycle.stream(), edges.keySet().stream())
                .distinct()
                .limit(MAX_RANKS_SHOWN)
                .forEach(rank -> text.append("\n    ").append(requireNonNull(edges.get(rank)).words));
        if (edges.size() > MAX_RANKS_SHOWN) {
            text.append("\n    and ").append(edges.size() - MAX_RANKS_SHOWN).append(" more ranks wait");
        }
        return text.toString();
    }

    private Edge edgeFrom(BlockedRank blocked) {
        String wait = "rank " + blocked.rank() + " at " + blocked.site() + " waits for " + blocked.what();
        // A wait for a lock names the lock's target, but it is the holder that must act.
        for (WindowLock wanted : blocked.wanted()) {
            for (BlockedRank other : blockedRanks) {
                for (WindowLock held : other.held()) {
                    if (held.excludes(wanted)) {
                        return new Edge(
                                other.rank(), wait + ", which rank " + other.rank() + " took at " + held.site());
                    }
                }
            }
        }
        return blocked.awaited() < 0 || !blocked.wanted().isEmpty()
                ? new Edge(-1, wait)
                : new Edge(blocked.awaited(), wait + " (rank " + blocked.awaited() + ")");
    }

    private List<Integer> findCycle() {
        Set<Integer> visited = new HashSet<>();
        for (int start : edges.keySet()) {
            List<Integer> path = new ArrayList<>();
            int rank = start;
            for (Edge edge = edges.get(rank); edge != null && visited.add(rank); edge = edges.get(rank)) {
                path.add(rank);
                rank = edge.to;
            }
            if (path.contains(rank)) {
                return path.subList(path.indexOf(rank), path.size());
            }
        }
        return List.of();
    }
}
