package dev.oriel.ffm.verbs;

/** One end of a reliable connection. */
public interface QueuePair {
    /** The other end, and the way to it. */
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
            int readsInFlight) {}

    int number();

    /** The size of the largest inline request. */
    int inlineBytes();

    /** Moves through RTR to RTS. Nothing may be posted until the other end has done the same. */
    void connect(Path path);

    /** Posts the chain that starts at the first request. */
    void post(WorkRequests requests);

    /** Moves to the error state, in which every outstanding request completes as flushed. */
    void fail();

    void destroy();
}
