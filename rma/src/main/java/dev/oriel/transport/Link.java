package dev.oriel.transport;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A reliable, ordered stream of fragments to one rank. A fragment is a batch of records that the engine writes. */
public interface Link {
    /** The size of the largest fragment, on every transport. */
    int FRAGMENT_BYTES = 32 * 1024;

    long FULL = -1;

    /** Whether the link has been set up and not closed. Until then it refuses everything. */
    boolean isConnected();

    /** What this rank lacks to set the link up, with the cure; or null. The link keeps trying meanwhile. */
    default @Nullable String shortage() {
        return null;
    }

    /**
     * Whether the peer's kernel answers while its process accepts no connections, as in a long pause of its JVM. The
     * first answer may be false while the link finds out, so the caller asks again after a while.
     */
    default boolean isPeerPaused() {
        return false;
    }

    /**
     * Reserves {@link #FRAGMENT_BYTES} for the next fragment. The claim stands until {@link #send}, whatever other
     * calls come between.
     *
     * @return its offset in {@link #buffer}, a multiple of 8, or {@link #FULL}
     */
    long tryClaim();

    /** The native memory that holds the current claim. */
    MemorySegment buffer();

    /** Sends the first bytes of the claim, a positive multiple of 8. Later polls send what cannot go now. */
    void send(int bytes);

    /** As {@link #send}, when another fragment follows at once. The link may wait for that, or for the next poll. */
    default void sendWithMoreToCome(int bytes) {
        send(bytes);
    }

    /** Whether all that was sent has been handed to the kernel, the NIC or the peer. */
    boolean isDrained();

    /** Wakes the peer if it sleeps, after a store into memory that it shares with this rank. Implies a full fence. */
    default void nudge() {}

    /**
     * Cuts the peer off for good: nothing more is sent to it, delivered from it or reported about it, and no caller's
     * buffer is touched again. The receiver may call this during a poll.
     */
    void close();
}
