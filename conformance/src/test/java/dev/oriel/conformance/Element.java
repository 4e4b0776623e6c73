package dev.oriel.conformance;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.oriel.Op;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** An element that operators apply to, with a naive model of each operator. */
public record Element(MemoryLayout layout) {
    private static final List<Op> ARITHMETIC = List.of(Op.SUM, Op.PRODUCT, Op.MIN, Op.MAX);
    private static final List<Op> BITWISE = List.of(Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR);
    private static final List<Op> UNSIGNED = List.of(Op.UNSIGNED_MIN, Op.UNSIGNED_MAX);
    private static final List<Op> LOGICAL = List.of(Op.AND, Op.OR, Op.XOR);

    public static final Element LONG = new Element(JAVA_LONG);

    public static final List<Element> ALL = Stream.concat(
                    Stream.of(
                            JAVA_BOOLEAN,
                            JAVA_BYTE,
                            JAVA_SHORT,
                            JAVA_CHAR,
                            JAVA_INT,
                            JAVA_LONG,
                            JAVA_FLOAT,
                            JAVA_DOUBLE,
                            complex(JAVA_FLOAT),
                            complex(JAVA_DOUBLE)),
                    Stream.of(JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_FLOAT, JAVA_DOUBLE)
                            .flatMap(value -> Stream.<MemoryLayout>of(pair(value, JAVA_INT), pair(value, JAVA_LONG))))
            .map(Element::new)
            .toList();

    /** Returns the struct of a value and an index, padded as C would. */
    public static StructLayout pair(ValueLayout value, ValueLayout index) {
        long half = Math.max(value.byteSize(), index.byteSize());
        List<MemoryLayout> members = new ArrayList<>();
        for (ValueLayout member : List.of(value.withName("value"), index.withName("index"))) {
            members.add(member);
            if (member.byteSize() < half) {
                members.add(MemoryLayout.paddingLayout(half - member.byteSize()));
            }
        }
        return MemoryLayout.structLayout(members.toArray(MemoryLayout[]::new));
    }

    public static StructLayout complex(ValueLayout part) {
        return MemoryLayout.structLayout(part.withName("re"), part.withName("im"));
    }

    /** Returns the operators that a collective may apply to this element. */
    public List<Op> reductions() {
        return switch (layout) {
            case StructLayout _ -> isComplex() ? List.of(Op.SUM) : List.of(Op.MIN_LOCATION, Op.MAX_LOCATION);
            case ValueLayout.OfBoolean _ -> LOGICAL;
            case ValueLayout.OfFloat _, ValueLayout.OfDouble _ -> ARITHMETIC;
            default ->
                Stream.of(ARITHMETIC, BITWISE, LOGICAL, UNSIGNED)
                        .flatMap(List::stream)
                        .toList();
        };
    }

    /** Returns the operators that an accumulate may apply to this element. */
    public List<Op> operators() {
        return Stream.concat(reductions().stream(), Stream.of(Op.REPLACE, Op.NO_OP))
                .toList();
    }

    /** Returns elements with zeros, ties and overflows among them, whose combination is exact in any order. */
    public MemorySegment random(long seed, int count) {
        if (isComplex()) {
            return new Element(member("re")).random(seed, 2 * count);
        }
        SplittableRandom random = new SplittableRandom(seed);
        MemorySegment elements = Data.zeros(count * layout.byteSize());
        for (int i = 0; i < count; i++) {
            MemorySegment element = at(elements, i);
            if (layout instanceof StructLayout) {
                write(member("value"), element, random.nextInt(-2, 3));
                write(member("index"), indexOf(element), random.nextInt(-50, 50));
            } else if (isFloating()) {
                write(layout, element, random.nextInt(-4, 5));
            } else {
                write(layout, element, random.nextInt(4) == 0 ? 0 : random.nextLong());
            }
        }
        return elements;
    }

    /** Sets {@code target[i] = target[i] op source[i]}, and returns the target. */
    public MemorySegment combine(MemorySegment target, MemorySegment source, Op op) {
        if (isComplex()) {
            return new Element(member("re")).combine(target, source, op);
        }
        for (int i = 0; i < target.byteSize() / layout.byteSize(); i++) {
            combineOne(at(target, i), at(source, i), op);
        }
        return target;
    }

    private void combineOne(MemorySegment target, MemorySegment source, Op op) {
        if (op == Op.REPLACE || (layout instanceof StructLayout && op != Op.NO_OP && beats(source, target, op))) {
            target.copyFrom(source);
        } else if (op != Op.NO_OP && layout instanceof ValueLayout) {
            Number left = read(layout, target);
            Number right = read(layout, source);
            if (isFloating()) {
                write(layout, target, apply(op, left.doubleValue(), right.doubleValue()));
            } else {
                write(layout, target, apply(op, left.longValue(), right.longValue()));
            }
        }
    }

    private boolean beats(MemorySegment challenger, MemorySegment holder, Op op) {
        int order = Double.compare(
                read(member("value"), challenger).doubleValue(),
                read(member("value"), holder).doubleValue());
        if (order == 0) {
            return read(member("index"), indexOf(challenger)).longValue()
                    < read(member("index"), indexOf(holder)).longValue();
        }
        return (order < 0) == (op == Op.MIN_LOCATION);
    }

    public static long apply(Op op, long left, long right) {
        return switch (op) {
            case SUM -> left + right;
            case PRODUCT -> left * right;
            case MIN -> Math.min(left, right);
            case MAX -> Math.max(left, right);
            case UNSIGNED_MIN -> Math.min(left + Long.MIN_VALUE, right + Long.MIN_VALUE) - Long.MIN_VALUE;
            case UNSIGNED_MAX -> Math.max(left + Long.MIN_VALUE, right + Long.MIN_VALUE) - Long.MIN_VALUE;
            case BIT_AND -> left & right;
            case BIT_OR -> left | right;
            case BIT_XOR -> left ^ right;
            case AND -> left != 0 && right != 0 ? 1 : 0;
            case OR -> left != 0 || right != 0 ? 1 : 0;
            case XOR -> (left != 0) != (right != 0) ? 1 : 0;
            case REPLACE -> right;
            case NO_OP -> left;
            case MIN_LOCATION, MAX_LOCATION -> throw new IllegalArgumentException(op + " is for pairs");
        };
    }

    public static double apply(Op op, double left, double right) {
        return switch (op) {
            case SUM -> left + right;
            case PRODUCT -> left * right;
            case MIN -> Math.min(left, right);
            case MAX -> Math.max(left, right);
            case REPLACE -> right;
            case NO_OP -> left;
            default -> throw new IllegalArgumentException(op + " is not for floating point");
        };
    }

    private boolean isComplex() {
        return layout instanceof StructLayout struct
                && struct.memberLayouts().getFirst().name().equals(Optional.of("re"));
    }

    private boolean isFloating() {
        return layout instanceof ValueLayout.OfFloat || layout instanceof ValueLayout.OfDouble;
    }

    private MemorySegment at(MemorySegment elements, int index) {
        return elements.asSlice(index * layout.byteSize(), layout.byteSize());
    }

    private MemoryLayout member(String name) {
        return layout.select(groupElement(name));
    }

    private MemorySegment indexOf(MemorySegment pair) {
        return pair.asSlice(layout.byteOffset(groupElement("index")));
    }

    private static Number read(MemoryLayout value, MemorySegment from) {
        return switch (value) {
            case ValueLayout.OfShort _ -> (Number) from.get(JAVA_SHORT_UNALIGNED, 0);
            case ValueLayout.OfChar _ -> (Number) (int) from.get(JAVA_CHAR_UNALIGNED, 0);
            case ValueLayout.OfInt _ -> (Number) from.get(JAVA_INT_UNALIGNED, 0);
            case ValueLayout.OfLong _ -> (Number) from.get(JAVA_LONG_UNALIGNED, 0);
            case ValueLayout.OfFloat _ -> (Number) from.get(JAVA_FLOAT_UNALIGNED, 0);
            case ValueLayout.OfDouble _ -> (Number) from.get(JAVA_DOUBLE_UNALIGNED, 0);
            default -> (Number) from.get(JAVA_BYTE, 0);
        };
    }

    private static void write(MemoryLayout value, MemorySegment to, Number number) {
        switch (value) {
            case ValueLayout.OfBoolean _ -> to.set(JAVA_BOOLEAN, 0, (number.longValue() & 1) != 0);
            case ValueLayout.OfShort _, ValueLayout.OfChar _ -> to.set(JAVA_SHORT_UNALIGNED, 0, number.shortValue());
            case ValueLayout.OfInt _ -> to.set(JAVA_INT_UNALIGNED, 0, number.intValue());
            case ValueLayout.OfLong _ -> to.set(JAVA_LONG_UNALIGNED, 0, number.longValue());
            case ValueLayout.OfFloat _ -> to.set(JAVA_FLOAT_UNALIGNED, 0, number.floatValue());
            case ValueLayout.OfDouble _ -> to.set(JAVA_DOUBLE_UNALIGNED, 0, number.doubleValue());
            default -> to.set(JAVA_BYTE, 0, number.byteValue());
        }
    }
}
