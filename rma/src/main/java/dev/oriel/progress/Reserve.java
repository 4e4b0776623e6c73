package dev.oriel.progress;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Linux;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Descriptors and heap that a rank keeps, so that it can answer, explain and leave when the program has used up the rest. */
public final class Reserve {
    private static final String PLACEHOLDER = "/dev/null";
    /** More than one of the collector's regions in a small heap, since it hands out nothing less. */
    private static final int HEAP_BYTES = 2 << 20;

    /** Loading a class from a folder takes a descriptor, so those that a shortage meets are loaded beforehand. */
    private static final List<String> NEEDED_IN_A_SHORTAGE = List.of(
            "dev.oriel.OutOfResourcesException",
            "dev.oriel.RankFailedException",
            "dev.oriel.ffm.libc.Errno",
            "dev.oriel.group.FirstFailure",
            "dev.oriel.wire.Backlog$Entry");

    private final IntConsumer close;
    private int[] descriptors = {};
    private int wanted;
    private int held;
    private boolean refused;

    @SuppressWarnings("UnusedVariable") // It is there to be dropped.
    private byte @Nullable [] heap;

    Reserve(IntConsumer close) {
        this.close = close;
    }

    /** Ranks that are threads share their process's limits, and so keep nothing. */
    public void keep(int ranks) {
        for (String name : NEEDED_IN_A_SHORTAGE) {
            try {
                Class.forName(name);
            } catch (ClassNotFoundException e) {
                throw new LinkageError(name, e);
            }
        }
        // A rank closes arenas as it stops, and the first time takes heap.
        try (var _ = Arena.ofShared()) {
            heap = new byte[HEAP_BYTES];
        }
        // Enough for the links that spread a notice, in both directions.
        int links = 2 + 2 * (Integer.SIZE - Integer.numberOfLeadingZeros(ranks - 1));
        descriptors = new int[links];
        wanted = links;
        refill();
    }

    /** Frees one descriptor for a link, and returns false if none is left. */
    public boolean spendDescriptor() {
        if (held == 0) {
            refused = true;
            return false;
        }
        close.accept(descriptors[--held]);
        return true;
    }

    /** Whether a link has gone without a descriptor since the last call. */
    public boolean hasRefused() {
        boolean was = refused;
        refused = false;
        return was;
    }

    /** Whether the program has left no descriptor, and the reserve is spent too. */
    public boolean isExhausted() {
        return held == 0 && !hasFreeDescriptor();
    }

    /** Whether a descriptor can be had without the reserve. */
    public boolean hasFreeDescriptor() {
        try {
            close.accept(Linux.open(PLACEHOLDER));
            return true;
        } catch (Errno e) {
            return !e.isOutOfDescriptors();
        }
    }

    void refill() {
        try {
            while (held < wanted) {
                descriptors[held] = Linux.open(PLACEHOLDER);
                held++;
            }
        } catch (Errno | OutOfMemoryError stillShort) {
            // The next tick tries again.
        }
    }

    /** Gives everything back, for good. The program may take the heap at once, so the descriptors may have to stay. */
    public void release() {
        heap = null;
        wanted = 0;
        try {
            while (spendDescriptor()) {}
        } catch (OutOfMemoryError leavingMattersMore) {
            // The rest go with the next release, or with the process.
        }
    }
}
