package dev.oriel.ffm.jdk;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Makes views of confined memory that any thread can use, such as the one that polls. That is safe while the memory's
 * owner, who alone can close it, stays inside the library. So the call must not return or throw while a view is in use.
 */
public final class ConfinedViews {
    private static final int REMEMBERED = 8;

    // Remembered so that a loop over a few buffers allocates nothing.
    private final MemorySegment[] confined = new MemorySegment[REMEMBERED];
    private final MemorySegment[] views = new MemorySegment[REMEMBERED];
    private int next;

    public ConfinedViews() {
        Arrays.fill(confined, MemorySegment.NULL);
        Arrays.fill(views, MemorySegment.NULL);
    }

    public MemorySegment viewIfConfined(MemorySegment segment) {
        return Buffers.isConfined(segment) ? view(segment) : segment;
    }

    /** A view for any thread of a segment that the caller has found to be alive and its own. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // Equal segments may differ in size.
    public MemorySegment view(MemorySegment segment) {
        for (int i = 0; i < REMEMBERED; i++) {
            if (confined[i] == segment) {
                return views[i];
            }
        }
        next = (next + 1) % REMEMBERED;
        confined[next] = segment;
        views[next] = Buffers.viewOf(segment);
        return views[next];
    }
}
