package dev.oriel.transport;

/** Registered memory. Peers name a byte in it by its address in this process and the rkey. */
public interface Region {
    int rkey();

    /** Keeps later local operations from using this registration, and makes sure that earlier ones will complete. */
    void retire();

    /** Ends one {@link DirectTransport#hold}. */
    void release();

    /** Whether no one holds this retired region, and the NIC has finished every local operation on it. */
    boolean isIdle();

    /**
     * Deregisters a region that is retired and idle. No peer may still use its rkey: that would break the peer's link.
     * Like {@link DirectTransport#register}, it needs no lock. Once it returns, the NIC is done with the memory.
     */
    void close();
}
