package dev.oriel.window.memory;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Ranges of a window that do not overlap, searched without allocating. */
public final class Extents<E extends Extents.Extent> {
    public abstract static class Extent {
        public final long start;
        public final long bytes;

        protected Extent(long start, long bytes) {
            this.start = start;
            this.bytes = bytes;
        }
    }

    private final List<E> sorted = new ArrayList<>(1);

    public void add(E extent) {
        sorted.add(lastAtOrBefore(extent.start) + 1, extent);
    }

    public void remove(E extent) {
        sorted.remove(lastAtOrBefore(extent.start));
    }

    public @Nullable E startingAt(long start) {
        E extent = covering(start, 0);
        return extent != null && extent.start == start ? extent : null;
    }

    public @Nullable E covering(long offset, long bytes) {
        int index = lastAtOrBefore(offset);
        E extent = index < 0 ? null : sorted.get(index);
        return extent != null && bytes <= extent.bytes - (offset - extent.start) ? extent : null;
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
