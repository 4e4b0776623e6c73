package dev.oriel.settings;

import java.util.List;

/** Consecutive ranks that act as if they had a host of their own. */
public record VirtualHost(int ranks, boolean hasNic) {
    /** Throws {@link IllegalArgumentException} if there are hosts, and they do not hold exactly the job's ranks. */
    public static void requireAllPlaced(List<VirtualHost> hosts, int jobRanks, String prefix) {
        long placed = hosts.stream().mapToLong(VirtualHost::ranks).sum();
        if (!hosts.isEmpty() && placed != jobRanks) {
            throw new IllegalArgumentException(
                    prefix + "virtual-hosts places " + placed + " ranks, but the job has " + jobRanks);
        }
    }
}
