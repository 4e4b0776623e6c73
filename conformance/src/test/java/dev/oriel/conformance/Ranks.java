package dev.oriel.conformance;

import dev.oriel.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/** Names ranks relative to the caller, and orders steps between two of them. */
public final class Ranks {
    private static final int CUE_TAG = 30_000;

    private Ranks() {}

    public static int next(Communicator ring) {
        return (ring.rank() + 1) % ring.size();
    }

    public static int previous(Communicator ring) {
        return (ring.rank() + ring.size() - 1) % ring.size();
    }

    /** Returns the highest rank, which in a mixed job is not on rank 0's host. */
    public static int last(Communicator members) {
        return members.size() - 1;
    }

    public static int[] everyone(Communicator members) {
        return IntStream.range(0, members.size()).toArray();
    }

    public static int[] others(Communicator members) {
        return IntStream.range(0, members.size())
                .filter(rank -> rank != members.rank())
                .toArray();
    }

    /** Lets a rank past its {@link #hear}. */
    public static void tell(Communicator members, int rank) {
        members.send(rank, CUE_TAG, MemorySegment.NULL);
    }

    public static void hear(Communicator members, int rank) {
        members.receive(rank, CUE_TAG, MemorySegment.NULL);
    }
}
