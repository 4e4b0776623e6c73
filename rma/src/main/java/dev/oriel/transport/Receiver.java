package dev.oriel.transport;

import java.lang.foreign.MemorySegment;

/**
 * The engine, as a transport sees it. Its methods may connect, claim, send and close on any link. They throw nothing
 * but an {@link Error}, after which the transport is only closed.
 */
public interface Receiver {
    /**
     * Takes a fragment in native memory, valid during the call; its size is a multiple of 8.
     *
     * @return the bytes consumed. The transport delivers the rest again in later polls, before anything else from that
     *     rank, and does not arm meanwhile; other ranks' traffic goes on
     */
    int onFragment(int rank, MemorySegment buffer, long offset, int bytes);

    /**
     * Says where the zero-copy data behind the fragment just consumed belongs.
     *
     * @param destination the link's own, cleared; the transport reads it again before each part of the data
     */
    void onZeroCopyStart(int rank, long bytes, ZeroCopyDestination destination);

    /** Ends the zero-copy data, which is not intact if its memory was freed at either end. */
    void onZeroCopyEnd(int rank, boolean intact);

    /**
     * Both ranks found that the link between them does not work, before it carried anything. The peer is alive, and
     * another transport may reach it.
     */
    void onUnusable(int rank, String cause);

    /**
     * The link broke or could not be made, and is closed. All that had arrived on it has been delivered.
     *
     * @param rank the peer; or this rank, if its own NIC or port has failed. Then no peer is reported afterwards
     */
    void onLinkLost(int rank, LinkLoss evidence, String cause);
}
