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

    /** Puts the result in {@code own}, and may overwrite {@code other}. */
    void combine(MemorySegment own, long ownAt, MemorySegment other, long otherAt, long bytes, boolean otherIsLower) {
        if (otherIsLower) {
            // The lower member is always on the left, so even NaNs and padding come out the same on all members.
            apply(other, otherAt, own, ownAt, bytes);
            Buffers.copyOrThrow(other, otherAt, own, ownAt, bytes);
        } else {
            apply(own, ownAt, other, otherAt, bytes);
        }
    }

    private void apply(MemorySegment left, long leftAt, MemorySegment right, long rightAt, long bytes) {
        Reducer function = reducer;
        if (function == null) {
            try {
                Reductions.apply(op, element, left, leftAt, right, rightAt, bytes);
                Buffers.throwIfFaulted(left);
                Buffers.throwIfFaulted(right);
            } catch (InternalError fault) {
                throw Buffers.cutShort(fault);
            }
        } else if (failure == null && bytes > 0) {
            try {
                engine.unlocked(() -> function.combine(
                        left.asSlice(leftAt, bytes),
                        right.asSlice(rightAt, bytes).asReadOnly()));
            } catch (RuntimeException e) {
                failure = e;
            }
        }
    }
}
