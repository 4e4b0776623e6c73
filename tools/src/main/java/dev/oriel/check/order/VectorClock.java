package dev.oriel.check.order;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A rank's vector clock. All of the rank's threads share it, so the checker treats them as one thread.
 *
 * <p>The first half of the vector holds each rank's tick, which counts its events. The second half holds each rank's
 * <i>version</i>, which grows only when that rank has something new to pass on: it has completed an access, or learned
 * of another rank's. Versions travel only through flags. A rank that has read a flag knows that the write to the flag
 * is complete, although no flush has said so.
 */
public final class VectorClock {
    private volatile Timestamp now;
    private long version = 1;

    public VectorClock(int rank, int ranks) {
        now = new Timestamp(rank, 1, new long[2 * ranks]);
    }

    public Timestamp now() {
        return now;
    }

    /** Advances this rank's tick, so that later events can be told from earlier ones. Returns the new tick. */
    public synchronized long tick() {
        now = new Timestamp(now.rank(), now.tick() + 1, now.known());
        return now.tick();
    }

    public synchronized long version() {
        return version;
    }

    public synchronized void nextVersion() {
        version++;
    }

    /**
     * Returns a copy of the vector, for another rank to {@link #join}. It has this rank's version only if it travels
     * through a flag.
     */
    public synchronized long[] share(boolean throughFlag) {
        long[] shared = now.known().clone();
        shared[now.rank()] = now.tick();
        if (throughFlag) {
            shared[shared.length / 2 + now.rank()] = version;
        }
        var _ = tick();
        return shared;
    }

    public synchronized void join(long[] shared) {
        long[] joined = later(now.known(), shared);
        joined[now.rank()] = now.known()[now.rank()];
        if (!Arrays.equals(joined, now.known())) {
            now = new Timestamp(now.rank(), now.tick(), joined);
            version++;
        }
    }

    /** The element-wise maximum of two vectors. The second may be empty. */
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
