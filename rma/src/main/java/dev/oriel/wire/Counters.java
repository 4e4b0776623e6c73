package dev.oriel.wire;

/** What has passed through a rank's windows and links. */
public final class Counters {
    private static final int STRIPES = 32;

    /** Processors fetch cache lines in pairs. */
    private static final int STRIPE_LONGS = 16;

    public long fragmentsSent;
    public long fragmentsReceived;
    public long fragmentBytesSent;
    public long zeroCopyBytesSent;

    /** Users' bytes that went through a staging buffer on their way. */
    public long bytesCopied;

    /** Set while {@code oriel top} watches. Counting would take a quarter of a small put's time. */
    public boolean countsOperations;

    /** Operations and their bytes, in stripes, so that threads write to no common cache line. The first is padding. */
    private final long[] stripes = new long[(STRIPES + 1) * STRIPE_LONGS];

    /** Needs no lock. Threads that share a stripe may lose a few counts, since atomic additions would cost too much. */
    public void countOperation(long bytes) {
        if (countsOperations) {
            int at = (((int) Thread.currentThread().threadId() & (STRIPES - 1)) + 1) * STRIPE_LONGS;
            stripes[at]++;
            stripes[at + 1] += bytes;
        }
    }

    public long operations() {
        return sumFrom(0);
    }

    public long operationBytes() {
        return sumFrom(1);
    }

    private long sumFrom(int first) {
        long sum = 0;
        for (int at = first; at < stripes.length; at += STRIPE_LONGS) {
            sum += stripes[at];
        }
        return sum;
    }
}
