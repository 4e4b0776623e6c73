package dev.oriel.rdma;

import dev.oriel.transport.Link;
import java.util.Optional;

/** How many buffers and completions a rank asks its NIC for. */
record QueueSizes(int receiveBuffers, int stagingBuffers, int completions) {
    /** The fewest buffers that work, which pin 384 KiB. */
    private static final int MIN_BUFFERS = 12;

    private static final int MAX_STAGING_BUFFERS = 64;
    private static final int MIN_WANTED_RECEIVE_BUFFERS = 32;
    private static final int MAX_RECEIVE_BUFFERS = 1024;

    /** All that one peer may have on its way: its fragments, and the credits for as many of this rank's. */
    private static final int RECEIVES_PER_PEER = FragmentFlow.CREDITS + 2;

    /** mlx5 adds one entry and rounds up to a power of two, at 64 pinned bytes each. */
    private static final int MAX_COMPLETIONS = (1 << 14) - 1;

    /** The buffers take a quarter of the memlock limit at most, so that windows have room. */
    static QueueSizes of(int ranks, long lockableBytes, int deviceCompletions) {
        int mostCompletions = Math.min(deviceCompletions, MAX_COMPLETIONS);
        int affordable = Math.clamp(lockableBytes / 4 / Link.FRAGMENT_BYTES, MIN_BUFFERS, mostCompletions / 2);
        int staging = Math.min(affordable / 3, MAX_STAGING_BUFFERS);
        int wanted = Math.clamp((ranks - 1L) * RECEIVES_PER_PEER, MIN_WANTED_RECEIVE_BUFFERS, MAX_RECEIVE_BUFFERS);
        int receives = Math.min(affordable - staging, wanted);
        long completions = (long) ranks * SendQueue.DEPTH + receives + 2L * staging;
        return new QueueSizes(
                receives, staging, (int) Math.min(2 * Long.highestOneBit(completions) - 1, mostCompletions));
    }

    int buffers() {
        return receiveBuffers + stagingBuffers;
    }

    /** The completions left for transfers. A receive buffer may cause one, and a claimed staging buffer two. */
    int budget() {
        return completions - receiveBuffers - 2 * stagingBuffers;
    }

    /** Half as many buffers, for a memlock limit that is partly used. It is empty if there can be no fewer. */
    Optional<QueueSizes> halved() {
        if (buffers() <= MIN_BUFFERS) {
            return Optional.empty();
        }
        int half = Math.max(MIN_BUFFERS, buffers() / 2);
        int staging = Math.min(half / 3, stagingBuffers);
        return Optional.of(new QueueSizes(Math.min(half - staging, receiveBuffers), staging, completions));
    }
}
