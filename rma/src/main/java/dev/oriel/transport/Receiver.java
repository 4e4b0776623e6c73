package dev.oriel.transport;

import java.lang.foreign.MemorySegment;

/** The engine, as a transport sees it. Its methods throw nothing but an {@link Error}, after which the transport is only closed. They may connect, claim, send and close on any link. */
public interface Receiver {
    /**
     * Takes a fragment in native memory, valid during the call; its size is a multiple of 8.
     *
     * @return the bytes consumed. The transport offers the rest again in later polls, before anything else from that
     *     rank, and does not arm meanwhile; other ranks' traffic goes on
     */
    int onFragment(int rank, MemorySegment buffer, long offset, int bytes);

    /**
     * Says where the payload behind the fragment just consumed belongs.
     *
     * @param landing the link's own, cleared; the transport reads it again before each part of the payload
     */
    void onPayloadStart(int rank, long bytes, Landing landing);

    /** Ends a payload, which is not intact if its memory died at either end. */
    void onPayloadEnd(int rank, boolean intact);

    /**
     * Both ranks found that the link between them does not work, before it carried anything. The peer is alive, and
     * another transport may reach it.
     */
    void onUnusable(int rank, String cause);

    /**
     * The link broke or could not be made, and is closed. All that had arrived on it has been offered.
     *
     * @param rank the peer; or this rank, if its own card or port has failed. Then no peer is reported afterwards
     */
    void onLinkLost(int rank, String cause);

    /** The same for a link without a card, whose transport can tell how it was lost. */
    default void onLinkLost(int rank, LinkLoss evidence, String cause) {
        onLinkLost(rank, cause);
    }
}
