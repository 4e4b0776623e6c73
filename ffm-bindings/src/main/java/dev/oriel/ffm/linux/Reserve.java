package dev.oriel.ffm.linux;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Linux;
import java.lang.foreign.Arena;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Descriptors and heap that a rank sets aside, so that it can still answer others, or stop and say why, when the
 * program has used up the rest.
 */
public final class Reserve {
    private static final String PLACEHOLDER = "/dev/null";
    /** This exceeds one of the collector's regions in a small heap. Freeing less than a region would not help. */
    private static final int HEAP_BYTES = 2 << 20;

    private final IntConsumer close;
    private int[] descriptors = {};
    private int wanted;
    private int held;
    private boolean refused;

    @SuppressWarnings("UnusedVariable") // It is there to be dropped.
    private byte @Nullable [] heap;

    public Reserve(IntConsumer close) {
        this.close = close;
    }

    /** Sets the reserve aside. Ranks that are threads share their process's limits, and do not call this. */
    public void keep(int ranks) {

        // A rank closes arenas as it stops. The first close in a JVM takes heap, so one is done now.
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
    public boolean refusedSinceLastCall() {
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

    public void refill() {
        try {
            while (held < wanted) {
                descriptors[held] = Linux.open(PLACEHOLDER);
                held++;
            }
        } catch (Errno | OutOfMemoryError stillShort) {
            // The next tick tries again.
        }
    }

    /** Frees the reserve for good. If the program takes the freed heap at once, some descriptors may stay open. */
    public void release() {
        heap = null;
        wanted = 0;
        try {
            while (spendDescriptor()) {}
        } catch (OutOfMemoryError stoppingMattersMore) {
            // The rest go with the next release, or with the process.
        }
    }
}
