package dev.oriel.transport;

/** Registered memory. Peers name a byte in it by its address in this process and the key. */
public interface Region {
    int key();

    /** Keeps later local operations from using this registration, and makes sure that earlier ones will complete. */
    void retire();

    /** Whether the card has finished every local operation on this retired region. */
    boolean isIdle();

    /**
     * Deregisters a region that is retired and idle. No peer may still use its key: that would break the peer's link.
     * Like {@link DirectTransport#register}, it needs no lock. Once it returns, the card is done with the memory.
     */
    void close();
}
