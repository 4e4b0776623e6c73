package dev.oriel.transport;

import dev.oriel.Settings;
import java.util.BitSet;
import java.util.List;

/** What a transport may know of its job. Only the methods that name another rank need the addresses exchanged. */
public interface TransportContext {
    int rank();

    int size();

    Settings settings();

    /** The job's 32 random bytes. A peer proves that it knows them before it is trusted. */
    byte[] secret();

    /** Whether every rank shares this rank's kernel and network namespace, so that loopback reaches them all. */
    boolean isOnOneMachine();

    /** The processors that each rank of this machine may use, in the order of ranks and ending with this one's. */
    default List<BitSet> cpusOfLocalRanksUpToThis() {
        return List.of(new BitSet());
    }

    /** The host name of a rank, for messages. */
    String hostNameOf(int rank);

    /** What {@link Transport#address} returned on that rank for this kind of transport. */
    byte[] addressOf(int rank);

    /**
     * Sends at most 1 KiB to {@link Transport#onNote} on another rank, in order and over a trusted side channel. It is
     * for a transport that cannot connect by its own means.
     */
    void sendNote(int rank, byte[] note);

    /** Frees one of the descriptors that the rank keeps for its links, and returns false if none is left. */
    default boolean spendReserve() {
        return false;
    }

    /** Adds to the count of users' bytes that went through a staging buffer. */
    void countCopied(long bytes);
}
