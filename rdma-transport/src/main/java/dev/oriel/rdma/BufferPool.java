package dev.oriel.rdma;

import dev.oriel.ffm.verbs.Nic;
import dev.oriel.transport.Link;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import org.agrona.BitUtil;

/** The pinned buffers, each the size of a fragment: the first for staging, the rest in the shared receive queue. */
final class BufferPool {
    final MemorySegment memory;
    final int lkey;

    private final Nic nic;
    private final int[] free;
    private final int[] users;
    private int freeCount;

    BufferPool(Nic nic, MemoryRegions regions, MemorySegment memory, int stagingBuffers) {
        this.nic = nic;
        this.memory = memory;
        lkey = regions.pinForGood(memory, Nic.Access.NONE).lkey();
        int count = (int) (memory.byteSize() / Link.FRAGMENT_BYTES);
        freeCount = stagingBuffers;
        free = IntStream.range(0, freeCount).toArray();
        users = new int[freeCount];
        IntStream.range(freeCount, count).forEach(this::postReceive);
    }

    static long offsetOf(int buffer) {
        return (long) buffer * Link.FRAGMENT_BYTES;
    }

    /** A receive has the complement of its buffer as its id, and so a negative one. */
    static boolean isReceive(long id) {
        return id < 0;
    }

    static int bufferOf(long receiveId) {
        return (int) ~receiveId;
    }

    void postReceive(int buffer) {
        nic.postReceive(~buffer, memory.address() + offsetOf(buffer), Link.FRAGMENT_BYTES, lkey);
    }

    /** One link's part of the staging buffers. Small transfers share a buffer. */
    final class Share {
        static final long NONE = -1;

        private int held;
        private int current = -1;
        private int usedBytes;

        /**
         * Finds room for at most a fragment, without taking it, so that a copy into it may throw.
         *
         * @return an offset in {@link #memory}, or {@link #NONE}
         */
        long find(int bytes) {
            if (current >= 0 && usedBytes + bytes <= Link.FRAGMENT_BYTES) {
                return offsetOf(current) + usedBytes;
            }
            // A link never holds more buffers than are left free, so a few stalled peers cannot starve the others.
            return held < freeCount ? offsetOf(free[freeCount - 1]) : NONE;
        }

        /** Takes what {@link #find} has just returned. */
        void take(long offset, int bytes) {
            current = (int) (offset / Link.FRAGMENT_BYTES);
            usedBytes = BitUtil.align((int) (offset % Link.FRAGMENT_BYTES) + bytes, Long.BYTES);
            if (users[current]++ == 0) {
                freeCount--;
                held++;
            }
        }

        void release(long offset) {
            int buffer = (int) (offset / Link.FRAGMENT_BYTES);
            if (--users[buffer] == 0) {
                free[freeCount++] = buffer;
                held--;
                if (buffer == current) {
                    current = -1;
                }
            }
        }
    }
}
