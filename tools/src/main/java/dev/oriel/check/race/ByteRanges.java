package dev.oriel.check.race;

import java.util.Arrays;

/** A set of bytes that is cheap to add to in any order, as a stencil or a transpose does. */
final class ByteRanges {
    interface Visitor {
        void visit(long start, long end);
    }

    private long[] starts = new long[2];
    private long[] ends = new long[2];
    private int count;

    void add(long start, long end) {
        int last = count - 1;
        if (last >= 0 && start <= ends[last] && end >= starts[last]) {
            starts[last] = Math.min(starts[last], start);
            ends[last] = Math.max(ends[last], end);
            return;
        }
        if (count == starts.length) {
            merge();
            if (count > starts.length / 4) {
                starts = Arrays.copyOf(starts, 2 * starts.length);
                ends = Arrays.copyOf(ends, 2 * ends.length);
            }
        }
        starts[count] = start;
        ends[count++] = end;
    }

    /** The number of ranges, some of which may still be merged. */
    int size() {
        return count;
    }

    /** Visits the merged ranges in ascending order, and empties the set. */
    void drain(Visitor visitor) {
        merge();
        for (int i = 0; i < count; i++) {
            visitor.visit(starts[i], ends[i]);
        }
        count = 0;
    }

    /**
     * Starts and ends can be sorted separately, since a gap lies wherever as many ranges have ended as have started.
     */
    private void merge() {
        Arrays.sort(starts, 0, count);
        Arrays.sort(ends, 0, count);
        int merged = 0;
        for (int i = 0; i < count; i++) {
            if (merged == 0 || starts[i] > ends[merged - 1]) {
                starts[merged++] = starts[i];
            }
            ends[merged - 1] = ends[i];
        }
        count = merged;
    }
}
