package dev.oriel.progress;

import dev.oriel.memory.Buffers;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Lends confined memory to whichever thread polls. This is safe while the owner, who alone can close it, stays inside
 * the library; so the lender must not return or throw before the engine and the link have let go of the view.
 */
public final class Loans {
    private static final int REMEMBERED = 8;

    // Remembered so that a loop over a few buffers allocates nothing.
    private final MemorySegment[] confined = new MemorySegment[REMEMBERED];
    private final MemorySegment[] views = new MemorySegment[REMEMBERED];
    private int next;

    Loans() {
        Arrays.fill(confined, MemorySegment.NULL);
        Arrays.fill(views, MemorySegment.NULL);
    }

    public MemorySegment lendIfConfined(MemorySegment segment) {
        return Buffers.isConfined(segment) ? lend(segment) : segment;
    }

    /** A view for any thread of a segment that the caller has found to be alive and its own. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // Equal segments may differ in size.
    public MemorySegment lend(MemorySegment segment) {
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
