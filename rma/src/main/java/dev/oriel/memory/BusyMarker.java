package dev.oriel.memory;

import dev.oriel.Datatype;
import java.lang.foreign.MemorySegment;

/** A watched window. It lets an array tell {@code --check} of memory that a later call of the array will fill. */
public interface BusyMarker {
    /** Marks some places of a segment as busy, until the result is run. */
    Runnable markBusy(String call, MemorySegment memory, Datatype places);
}
