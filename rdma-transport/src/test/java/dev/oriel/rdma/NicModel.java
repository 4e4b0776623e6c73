package dev.oriel.rdma;

import java.util.EnumSet;
import java.util.Set;
import java.util.SplittableRandom;

/** One simulated NIC. What a seed may vary is drawn from it; a test may change anything before the NIC opens. */
public final class NicModel {
    /** Ways in which a NIC may be broken. Unless it says otherwise, each concerns the traffic that arrives. */
    public enum Defect {
        READ_PASSES_WRITE,
        SEND_PASSES_WRITE,
        ATOMIC_PASSES_WRITE,
        /** The store of an atomic is not in memory even after a later read. */
        READ_PASSES_ATOMIC,
        /** An atomic does not see the store of one that came by another queue pair. */
        ATOMICS_INTERLEAVE,
        /** As the origin, it returns the old value in the network's byte order. */
        SWAPS_ATOMIC_BYTES,
        /** A bit of a write of more than one packet is flipped. */
        DAMAGES_WRITES,
        /** Likewise for a read of more than the bytes that prove a link. */
        DAMAGES_READS
    }

    public final Set<Defect> defects = EnumSet.noneOf(Defect.class);
    public boolean hasAtomics = true;

    /** It says that it has atomics, but each ends in an error, as where a hypervisor withholds them. */
    public boolean failsAtomics;

    /** As an {@code enum ibv_mtu}. */
    public int mtu;

    public int readsInFlight;
    public int gatherEntries;
    public int inlineBytes;
    public long maxMessageBytes;
    public int partitionKey = 0xFFFF;
    public boolean isEthernet;

    /** The upper half of a RoCE port's IPv4 address: by default 198.18, which is kept for tests. */
    public char addressPrefix = 0xC612;

    /** Packets pass only between NICs with the same number. */
    public int network;

    public boolean refusesStrictRkeys;
    public int maxQueuePairs = Integer.MAX_VALUE;

    /** How many attempts to connect to another NIC end in ETIMEDOUT. */
    public int slowAddressLookups;

    /** Runs inside each attempt to connect to another NIC, and may block. */
    public Runnable whileConnecting = () -> {};

    NicModel(SplittableRandom random) {
        mtu = 3 + random.nextInt(3);
        readsInFlight = oneOf(random, 2, 16, 16, 128);
        gatherEntries = oneOf(random, 3, 30, 30);
        inlineBytes = oneOf(random, 32, 96, 828, 828);
        maxMessageBytes = oneOf(random, 1 << 20, 8 << 20, 1 << 30);
    }

    boolean has(Defect defect) {
        return defects.contains(defect);
    }

    private static int oneOf(SplittableRandom random, int... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
