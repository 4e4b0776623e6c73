package dev.oriel.check.order;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A rank's vector clock. Its threads share it, and so count as one.
 *
 * <p>The first half holds each rank's tick. The second holds each rank's <i>era</i>, which ends whenever it has news
 * for others. Only words pass an era on: whoever reads a flag knows that the write of it is over, though no flush says so.
 */
public final class Clock {
    private volatile Stamp now;
    private long era = 1;

    public Clock(int rank, int ranks) {
        now = new Stamp(rank, 1, new long[2 * ranks]);
    }

    public Stamp now() {
        return now;
    }

    /** Moves on, so that what follows can be told from what came before. Returns the new tick. */
    public synchronized long tick() {
        now = new Stamp(now.rank(), now.tick() + 1, now.known());
        return now.tick();
    }

    public synchronized long era() {
        return era;
    }

    public synchronized void noteNews() {
        era++;
    }

    /** All that has happened here, for another rank to {@link #join}. */
    public synchronized long[] share(boolean byWord) {
        long[] shared = now.known().clone();
        shared[now.rank()] = now.tick();
        if (byWord) {
            shared[shared.length / 2 + now.rank()] = era;
        }
        var _ = tick();
        return shared;
    }

    public synchronized void join(long[] shared) {
        long[] joined = later(now.known(), shared);
        joined[now.rank()] = now.known()[now.rank()];
        if (!Arrays.equals(joined, now.known())) {
            now = new Stamp(now.rank(), now.tick(), joined);
            era++;
        }
    }

    /** The second may be empty. */
    public static long[] later(long[] first, long[] second) {
        long[] later = first.clone();
        for (int i = 0; i < second.length; i++) {
            later[i] = Math.max(later[i], second[i]);
        }
        return later;
    }

    public static void write(DataOutput out, long[] values) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(values.length * Long.BYTES);
        bytes.asLongBuffer().put(values);
        out.writeInt(values.length);
        out.write(bytes.array());
    }

    public static long[] read(DataInput in) throws IOException {
        long[] values = new long[in.readInt()];
        byte[] bytes = new byte[values.length * Long.BYTES];
        in.readFully(bytes);
        ByteBuffer.wrap(bytes).asLongBuffer().get(values);
        return values;
    }
}
