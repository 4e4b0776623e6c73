package dev.oriel.window;

import dev.oriel.datatype.CompiledType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Puts and gets on one route to one target. The arguments have been checked, and the size is not 0. */
interface Mover {
    void put(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            long bytes,
            Faults faults);

    /** Unless the memory is mapped, any thread may fill the destination. */
    void get(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment destination,
            @Nullable CompiledType destinationType,
            long bytes,
            Faults faults);
}
