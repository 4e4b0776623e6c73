package mpi;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static java.util.Objects.requireNonNull;

import dev.oriel.Reducer;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * An {@link Op} for one datatype, as Oriel takes it: either one of its operators or a reducer, and the element of packed
 * data that it works on.
 */
record Operator(
        Op op,
        Datatype datatype,
        MemoryLayout element,
        dev.oriel.@Nullable Op predefined,
        @Nullable Reducer reducer) {
    static Operator of(@Nullable Op op, Datatype datatype) {
        if (op == null || op.isNull()) {
            throw Errors.of(MPI.ERR_OP, "the operator is null or freed. Give one such as MPI.SUM");
        }
        // Most programs use an operator with one type over and over.
        Operator last = op.lastUse;
        if (last == null || !last.datatype.equals(datatype)) {
            last = find(op, datatype);
            op.lastUse = last;
        }
        return last;
    }

    private static Operator find(Op op, Datatype datatype) {
        TypeMap type = Datatype.mapOf(datatype);
        if (op.function != null) {
            return new Operator(op, datatype, type.base.layout, null, reducerOf(op, datatype));
        }
        MemoryLayout element = type.size == 0 ? JAVA_INT : type.element;
        if (element == null || type.base == Base.OBJECT) {
            throw Errors.of(
                    MPI.ERR_OP,
                    op.predefined + " does not apply to objects or to a struct. Make an Op from a function");
        }
        dev.oriel.Op predefined = op.predefined;
        boolean isMax = predefined == dev.oriel.Op.MAX_LOCATION;
        boolean locates = isMax || predefined == dev.oriel.Op.MIN_LOCATION;
        Reducer reducer = null;
        if (locates && element instanceof ValueLayout value) {
            // In mpiJava's pairs the index has the type of the value. Oriel's have an int or a long.
            element = MemoryLayout.structLayout(value, value);
            if (type.base == Base.SHORT || type.base == Base.FLOAT || type.base == Base.DOUBLE) {
                reducer = (left, right) -> locate(type.base, isMax, left, right);
            }
        } else if (!locates && element instanceof StructLayout && type.base == Base.INT) {
            element = JAVA_INT;
        } else if (element instanceof StructLayout && type.base != Base.BYTE && predefined == dev.oriel.Op.PRODUCT) {
            reducer = (left, right) -> multiplyComplex(type.base, left, right);
        }
        return new Operator(op, datatype, element, reducer == null ? predefined : null, reducer);
    }

    /** Oriel may cut data between its elements. A program's function gets all its items at once, as in MPJ Express. */
    MemoryLayout elementOf(MemorySegment data) {
        return op.function == null
                ? element
                : MemoryLayout.sequenceLayout(Math.max(1, data.byteSize() / element.byteSize()), element);
    }

    /** A new array for so many items, which a program's function can take. */
    record Operand(Object array, int offset, Data data) {
        static Operand of(Class<?> arrayType, int elementBytes, int count, TypeMap type) {
            long origin = Math.max(0, -type.bounds.trueLower());
            long bytes = origin + Math.max(count * type.extent(), type.bounds.trueLower() + type.span(count));
            Object array = Array.newInstance(arrayType.componentType(), Errors.requireInt(bytes / elementBytes));
            return new Operand(array, (int) (origin / elementBytes), Data.of(array, origin, count, type));
        }
    }

    private static Reducer reducerOf(Op op, Datatype datatype) {
        TypeMap type = Datatype.mapOf(datatype);
        Base base = op.takesBytes ? Base.BYTE : type.base;
        return (left, right) -> {
            int count = (int) (left.byteSize() / type.size);
            Operand lower = Operand.of(base.arrayType, base.bytes, count, type);
            Operand upper = Operand.of(base.arrayType, base.bytes, count, type);
            lower.data.fill(left);
            upper.data.fill(right);
            requireNonNull(op.function).apply(lower.array, upper.array, lower.offset, count, datatype);
            left.copyFrom(upper.data.packed());
        };
    }

    private static void locate(Base base, boolean isMax, MemorySegment left, MemorySegment right) {
        for (long i = 0; i < left.byteSize() / base.bytes; i += 2) {
            int order = Double.compare(get(base, right, i), get(base, left, i));
            if (order == 0 ? get(base, right, i + 1) < get(base, left, i + 1) : (order > 0) == isMax) {
                MemorySegment.copy(right, i * base.bytes, left, i * base.bytes, 2L * base.bytes);
            }
        }
    }

    private static void multiplyComplex(Base base, MemorySegment left, MemorySegment right) {
        for (long i = 0; i < left.byteSize() / base.bytes; i += 2) {
            double real = get(base, left, i);
            double imaginary = get(base, left, i + 1);
            set(base, left, i, real * get(base, right, i) - imaginary * get(base, right, i + 1));
            set(base, left, i + 1, real * get(base, right, i + 1) + imaginary * get(base, right, i));
        }
    }

    private static double get(Base base, MemorySegment values, long index) {
        return switch (base) {
            case SHORT -> values.getAtIndex(JAVA_SHORT_UNALIGNED, index);
            case FLOAT -> values.getAtIndex(JAVA_FLOAT_UNALIGNED, index);
            default -> values.getAtIndex(JAVA_DOUBLE_UNALIGNED, index);
        };
    }

    private static void set(Base base, MemorySegment values, long index, double value) {
        if (base == Base.FLOAT) {
            values.setAtIndex(JAVA_FLOAT_UNALIGNED, index, (float) value);
        } else {
            values.setAtIndex(JAVA_DOUBLE_UNALIGNED, index, value);
        }
    }
}
