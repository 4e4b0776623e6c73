package dev.oriel.rdma;

import dev.oriel.transport.DirectTransport;
import java.io.Serializable;

/**
 * The NIC and the port that a rank uses, for reports. A text is empty, and the rate 0, where the host does not say.
 *
 * @param port such as {@code mlx5_0 port 1}
 * @param address its LID or GID
 * @param lockableBytes RLIMIT_MEMLOCK, or {@link Long#MAX_VALUE} if there is no limit
 */
public record NicFacts(
        String port,
        String model,
        String firmware,
        double gigabitsPerSecond,
        String address,
        int mtuBytes,
        boolean hasAtomics,
        boolean hasRelaxedOrdering,
        long lockableBytes)
        implements Serializable {
    /** The transport is one that {@link RdmaProvider} has opened. */
    public static NicFacts of(DirectTransport transport) {
        return ((RdmaTransport) transport).facts();
    }

    /** Writes a rate as the kernel does: {@code 2.5 Gbit/s} or {@code 200 Gbit/s}. */
    public static String rate(double gigabitsPerSecond) {
        return Double.toString(gigabitsPerSecond).replaceFirst("\\.0$", "") + " Gbit/s";
    }
}
