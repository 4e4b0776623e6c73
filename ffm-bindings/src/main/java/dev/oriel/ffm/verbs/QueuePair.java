package dev.oriel.ffm.verbs;

/** One end of a reliable connection. */
public interface QueuePair {
    /**
     * The other end, and the way to it.
     *
     * @param ackTimeout a request is sent again after 4.096 µs times two to this power
     */
    record Path(
            int queuePair,
            int lid,
            Gid gid,
            boolean isGlobal,
            int sourceGidIndex,
            int mtu,
            int serviceLevel,
            int trafficClass,
            int firstSentPacket,
            int firstReceivedPacket,
            int readsInFlight,
            int ackTimeout,
            int retries) {}

    int number();

    /** The size of the largest inline request. */
    int inlineBytes();

    /**
     * Moves through RTR to RTS. Nothing may be posted until the other end has done the same. On RoCE it blocks for up
     * to a second while the kernel finds the peer's MAC address, and may be called again if that ends in ETIMEDOUT.
     */
    void connect(Path path);

    /** Posts the chain that starts at the first request. */
    void post(WorkRequests requests);

    /** Moves to the error state, in which every outstanding request completes as flushed. */
    void fail();

    void destroy();
}
