package dev.oriel.window;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Ranges of a window that do not overlap, searched without allocating. */
final class Extents<E extends Extents.Extent> {
    abstract static class Extent {
        final long start;
        final long bytes;

        Extent(long start, long bytes) {
            this.start = start;
            this.bytes = bytes;
        }
    }

    private final List<E> sorted = new ArrayList<>(1);

    void add(E extent) {
        sorted.add(lastAtOrBefore(extent.start) + 1, extent);
    }

    void remove(E extent) {
        sorted.remove(lastAtOrBefore(extent.start));
    }

    @Nullable
    E startingAt(long start) {
        E extent = covering(start, 0);
        return extent != null && extent.start == start ? extent : null;
    }

    @Nullable
    E covering(long offset, long bytes) {
        int index = lastAtOrBefore(offset);
        if (index < 0) {
            return null;
        }
        E extent = sorted.get(index);
        return bytes <= extent.bytes - (offset - extent.start) ? extent : null;
    }

    List<E> all() {
        return List.copyOf(sorted);
    }

    private int lastAtOrBefore(long offset) {
        int low = 0;
        int high = sorted.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (sorted.get(middle).start <= offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }
}
