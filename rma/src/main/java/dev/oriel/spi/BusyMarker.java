package dev.oriel.spi;

import dev.oriel.Datatype;
import java.lang.foreign.MemorySegment;

/** A window under {@code --check}. An array uses it to mark memory that one of its later calls will fill. */
public interface BusyMarker {
    /** Marks some places of a segment as busy, until the result is run. */
    Runnable markBusy(String call, MemorySegment memory, Datatype places);
}
