package dev.oriel.ffm.jdk;

import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SequenceLayout;
import java.lang.foreign.ValueLayout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rule that a Java array holds only values of its own type, since Oriel moves bits and converts nothing. Native
 * memory and a {@code byte[]} may hold anything.
 *
 * <p>It assumes that the JDK has a class of segment for each type of array, which {@code HeapArraysTest} checks. With
 * one class for all arrays, Oriel would go on without this rule.
 */
public final class HeapArrays {
    // The promised way, heapBase(), allocates, and tells nothing about a read-only view.
    private static final Class<?> BYTES = MemorySegment.ofArray(new byte[0]).getClass();
    private static final Class<?> SHORTS = MemorySegment.ofArray(new short[0]).getClass();
    private static final Class<?> CHARS = MemorySegment.ofArray(new char[0]).getClass();
    private static final Class<?> INTS = MemorySegment.ofArray(new int[0]).getClass();
    private static final Class<?> LONGS = MemorySegment.ofArray(new long[0]).getClass();
    private static final Class<?> FLOATS = MemorySegment.ofArray(new float[0]).getClass();
    private static final Class<?> DOUBLES = MemorySegment.ofArray(new double[0]).getClass();
    private static final Class<?> NATIVE = MemorySegment.NULL.getClass();

    private HeapArrays() {}

    /** Returns the element of the array behind a segment, or null if the segment may hold anything. */
    public static @Nullable ValueLayout elementOf(MemorySegment segment) {
        Class<?> kind = segment.getClass();
        return kind == NATIVE || kind == BYTES ? null : elementOf(kind);
    }

    /** Returns why a segment cannot hold the values of a layout, and the cure, or null if it can. */
    public static @Nullable String mismatch(MemorySegment segment, MemoryLayout values) {
        ValueLayout held = elementOf(segment);
        ValueLayout other = held == null ? null : valueOtherThan(held, values);
        return held == null || other == null ? null : describe(held, other);
    }

    private static @Nullable ValueLayout elementOf(Class<?> kind) {
        if (kind == DOUBLES) {
            return JAVA_DOUBLE;
        } else if (kind == LONGS) {
            return JAVA_LONG;
        } else if (kind == INTS) {
            return JAVA_INT;
        } else if (kind == FLOATS) {
            return JAVA_FLOAT;
        } else if (kind == SHORTS) {
            return JAVA_SHORT;
        }
        return kind == CHARS ? JAVA_CHAR : null;
    }

    private static @Nullable ValueLayout valueOtherThan(ValueLayout held, MemoryLayout layout) {
        if (layout instanceof ValueLayout value) {
            // No array has the type of an address, so any may hold one.
            boolean fits = value.carrier() == held.carrier() || value.carrier() == MemorySegment.class;
            return fits && value.order() == held.order() ? null : value;
        }
        ValueLayout other = null;
        if (layout.byteSize() > 0 && layout instanceof SequenceLayout sequence) {
            other = valueOtherThan(held, sequence.elementLayout());
        } else if (layout.byteSize() > 0 && layout instanceof GroupLayout group) {
            List<MemoryLayout> members = group.memberLayouts();
            for (int i = 0; i < members.size() && other == null; i++) {
                other = valueOtherThan(held, members.get(i));
            }
        }
        return other;
    }

    private static String describe(ValueLayout held, ValueLayout other) {
        String order = other.order() == held.order() ? "" : other.order() + " ";
        return "the buffer is an array of " + held.carrier() + ", but the call takes it for " + order + other.carrier()
                + " values, and nothing is converted. Use one type for both. Only native memory and a byte[] may hold any";
    }
}
