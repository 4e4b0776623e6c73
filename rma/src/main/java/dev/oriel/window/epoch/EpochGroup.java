package dev.oriel.window.epoch;

import dev.oriel.Communicator;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import java.util.BitSet;

/** The group of a post or a start, and how many such epochs each member has been in. It is reused for each epoch. */
final class EpochGroup {
    private final Context context;
    private final BitSet present = new BitSet(0);
    private int[] list = {};
    private long[] epochs = {};
    private int size;

    EpochGroup(Context context) {
        this.context = context;
    }

    static void check(Context context, int[] ranks, String call) {
        for (int rank : ranks) {
            if (rank != Communicator.NO_RANK) {
                Arguments.requireMember(context, rank, call);
            }
        }
    }

    /** Starts the next epoch with ranks that have been checked. */
    void begin(int[] ranks) {
        while (size > 0) {
            removeAt(size - 1);
        }
        if (epochs.length == 0) {
            epochs = new long[context.size()];
        }
        if (list.length < ranks.length) {
            list = new int[ranks.length];
        }
        for (int rank : ranks) {
            if (rank != Communicator.NO_RANK && !present.get(rank)) {
                present.set(rank);
                epochs[rank]++;
                list[size++] = rank;
            }
        }
    }

    boolean contains(int member) {
        return present.get(member);
    }

    long epochsOf(int member) {
        return epochs[member];
    }

    int size() {
        return size;
    }

    int get(int index) {
        return list[index];
    }

    /** Moves the last member into the gap. */
    void removeAt(int index) {
        present.clear(list[index]);
        list[index] = list[--size];
    }
}
