package dev.oriel.collective;

import dev.oriel.Op;
import dev.oriel.Reducer;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Reductions;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.progress.Engine;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The operator of the reduction under way: one of ours, or the user's function. */
final class Combiner {
    private final Engine engine;
    private Op op = Op.SUM;
    private Element element = Element.LONG;
    private @Nullable Reducer reducer;
    private long elementBytes;
    private @Nullable RuntimeException failure;

    Combiner(Engine engine) {
        this.engine = engine;
    }

    void use(Op op, Element element) {
        this.op = op;
        this.element = element;
        elementBytes = element.bytes();
        reducer = null;
        failure = null;
    }

    void use(Reducer reducer, long elementBytes) {
        this.reducer = reducer;
        this.elementBytes = elementBytes;
        failure = null;
    }

    /** Equal on members that use the same operator and element. */
    long signature() {
        return reducer != null ? -elementBytes : (long) element.code() << Integer.SIZE | op.ordinal();
    }

    @Override
    public String toString() {
        return reducer != null ? "a Reducer of " + elementBytes + "-byte elements" : op + " of " + element;
    }

    /** Whether the order of the operands changes nothing but, perhaps, which NaN comes out. */
    boolean commutes() {
        return reducer == null && !element.isPair();
    }

    long elementBytes() {
        return elementBytes;
    }

    /** What the user's function threw first. The collective goes on regardless, so that no one is left waiting. */
    @Nullable
    RuntimeException failure() {
        return failure;
    }

    /** Combines the same range of both. It puts the result in {@code own}, and may overwrite {@code other}. */
    void combine(MemorySegment own, MemorySegment other, long at, long bytes, boolean otherIsLower) {
        if (reducer == null && bytes <= SmallAllReduce.MAX_DATA_BYTES) {
            combineNow(own, other, at, bytes, otherIsLower);
        } else {
            engine.unlocked(() -> combineNow(own, other, at, bytes, otherIsLower));
        }
    }

    private void combineNow(MemorySegment own, MemorySegment other, long at, long bytes, boolean otherIsLower) {
        if (otherIsLower) {
            // The lower member is always on the left, so even NaNs and padding come out the same on all members.
            apply(other, own, at, bytes);
            Buffers.copyOrThrow(other, at, own, at, bytes);
        } else {
            apply(own, other, at, bytes);
        }
    }

    private void apply(MemorySegment left, MemorySegment right, long at, long bytes) {
        Reducer function = reducer;
        if (function == null) {
            try {
                Reductions.apply(op, element, left, at, right, at, bytes);
                Buffers.throwIfFaulted(left);
                Buffers.throwIfFaulted(right);
            } catch (InternalError fault) {
                throw Buffers.cutShort(fault);
            }
        } else if (failure == null && bytes > 0) {
            try {
                function.combine(
                        left.asSlice(at, bytes), right.asSlice(at, bytes).asReadOnly());
            } catch (RuntimeException e) {
                failure = e;
            }
        }
    }
}
