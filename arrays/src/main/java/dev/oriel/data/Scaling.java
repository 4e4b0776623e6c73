package dev.oriel.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.oriel.data.common.ElementType;
import java.lang.foreign.MemorySegment;

/** The multiplication in a scaled accumulate. */
final class Scaling {
    private Scaling() {}

    /** Multiplies dense, aligned elements in place. For integers, the scale must be a whole number. */
    static void multiply(ElementType type, MemorySegment values, double scale) {
        long count = values.byteSize() / type.value.byteSize();
        long factor = (long) scale;
        switch (type) {
            case BYTE -> {
                for (long i = 0; i < count; i++) {
                    values.setAtIndex(JAVA_BYTE, i, (byte) (factor * values.getAtIndex(JAVA_BYTE, i)));
                }
            }
            case SHORT, CHAR -> {
                for (long i = 0; i < count; i++) {
                    values.setAtIndex(JAVA_SHORT, i, (short) (factor * values.getAtIndex(JAVA_SHORT, i)));
                }
            }
            case INT -> {
                for (long i = 0; i < count; i++) {
                    values.setAtIndex(JAVA_INT, i, (int) (factor * values.getAtIndex(JAVA_INT, i)));
                }
            }
            case LONG -> {
                for (long i = 0; i < count; i++) {
                    values.setAtIndex(JAVA_LONG, i, factor * values.getAtIndex(JAVA_LONG, i));
                }
            }
            case FLOAT, COMPLEX_FLOAT -> {
                for (long i = 0; i < count; i++) {
                    values.setAtIndex(JAVA_FLOAT, i, (float) (scale * values.getAtIndex(JAVA_FLOAT, i)));
                }
            }
            case DOUBLE, COMPLEX_DOUBLE -> {
                for (long i = 0; i < count; i++) {
                    values.setAtIndex(JAVA_DOUBLE, i, scale * values.getAtIndex(JAVA_DOUBLE, i));
                }
            }
            case BOOLEAN -> throw new IllegalArgumentException("Booleans cannot be scaled");
        }
    }
}
