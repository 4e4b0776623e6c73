package dev.oriel.check;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.memory.Buffers;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** One call that moves data, as the checker needs to know it. Each method returns the same object. */
final class Operation {
    final Touch.Kind kind;
    final int target;
    final Footprint footprint;
    MemorySegment source = MemorySegment.NULL;

    @Nullable
    Datatype sourceType;

    boolean fetches;
    boolean done;

    private Operation(Touch.Kind kind, int target, Footprint footprint) {
        this.kind = kind;
        this.target = target;
        this.footprint = footprint;
    }

    static Operation put(int target, Footprint footprint) {
        return new Operation(Touch.Kind.PUT, target, footprint);
    }

    static Operation get(int target, Footprint footprint) {
        return new Operation(Touch.Kind.GET, target, footprint);
    }

    static Operation atomic(int target, Footprint footprint, Op op) {
        return new Operation(Touch.Kind.of(op), target, footprint);
    }

    Operation from(MemorySegment source) {
        this.source = kind == Touch.Kind.ATOMIC_READ ? MemorySegment.NULL : source;
        return this;
    }

    Operation from(MemorySegment source, Datatype type) {
        sourceType = type;
        return from(source);
    }

    /** Follows {@link #from}, since a result may be meant to replace its source. */
    Operation into(MemorySegment result) {
        if (source.asOverlappingSlice(result).isPresent()) {
            source = MemorySegment.NULL;
        }
        fetches = true;
        done = Buffers.isConfined(result);
        return this;
    }

    /** Marks a call that the origin's later ones are certain to follow. */
    Operation awaited() {
        done = true;
        return this;
    }
}
