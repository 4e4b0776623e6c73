package dev.oriel.datatype;

import dev.oriel.Op;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.PaddingLayout;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an operator works on at a time: a number, a complex number, a pair of a value and an index, or opaque bytes. Its
 * code describes it completely, and is what a record carries.
 */
public record Element(int code) {
    /** The largest element of any kind. */
    public static final int MAX_BYTES = 2047;

    private static final int MAX_PAIR_BYTES = 64;
    private static final Set<Primitive> PAIR_VALUES =
            EnumSet.of(Primitive.SHORT, Primitive.INT, Primitive.LONG, Primitive.FLOAT, Primitive.DOUBLE);

    public static final Element INT = single(Primitive.INT, Integer.BYTES);
    public static final Element LONG = single(Primitive.LONG, Long.BYTES);
    public static final Element DOUBLE = single(Primitive.DOUBLE, Double.BYTES);

    /** Throws {@link IllegalArgumentException} if the layout is too large or not in native byte order. */
    static Element of(MemoryLayout layout) {
        if (layout instanceof ValueLayout value) {
            if (!hasNativeOrder(value)) {
                throw new IllegalArgumentException("the element " + layout + " is not in native byte order");
            }
            return single(Primitive.of(value), (int) value.byteSize());
        }
        if (layout.byteSize() == 0 || layout.byteSize() > MAX_BYTES) {
            throw new IllegalArgumentException(
                    "an element has 1 to " + MAX_BYTES + " bytes, not " + layout.byteSize() + ": name one value");
        }
        if (!(layout instanceof StructLayout struct)) {
            return single(Primitive.OPAQUE, (int) layout.byteSize());
        }
        Element pair = pairOf(struct);
        return pair != null ? pair : single(partOfComplex(struct), (int) layout.byteSize());
    }

    /** Opaque, unless the struct is two doubles or two floats. */
    private static Primitive partOfComplex(StructLayout struct) {
        List<Primitive> parts = struct.memberLayouts().stream()
                .map(member -> member instanceof ValueLayout value && hasNativeOrder(value)
                        ? Primitive.of(value)
                        : Primitive.OPAQUE)
                .toList();
        boolean complex = parts.size() == 2 && parts.getFirst().isFloating() && parts.getFirst() == parts.getLast();
        return complex ? parts.getFirst() : Primitive.OPAQUE;
    }

    /** Returns null unless the struct is a value and an index, with any padding. */
    static @Nullable Element pairOf(StructLayout struct) {
        int[] offsets = new int[2];
        List<Primitive> fields = new ArrayList<>();
        long offset = 0;
        for (MemoryLayout member : struct.memberLayouts()) {
            if (member instanceof ValueLayout value && hasNativeOrder(value) && fields.size() < 2) {
                offsets[fields.size()] = (int) offset;
                fields.add(Primitive.of(value));
            } else if (!(member instanceof PaddingLayout)) {
                return null;
            }
            offset += member.byteSize();
        }
        boolean pair = fields.size() == 2 && offset <= MAX_PAIR_BYTES && isPair(fields.get(0), fields.get(1));
        return pair ? encode(fields.get(0), offsets[0], fields.get(1), offsets[1], (int) offset) : null;
    }

    static boolean hasNativeOrder(ValueLayout value) {
        return value.byteSize() == 1 || value.order() == ByteOrder.nativeOrder();
    }

    /** Throws if no layout has this code. */
    static Element fromCode(int code) {
        Element element = new Element(code);
        boolean wellFormed = element.isPair()
                ? isPair(element.value(), element.index())
                        && element.valueOffset() + element.value().bytes <= element.indexOffset()
                        && element.indexOffset() + element.index().bytes <= element.bytes()
                : element.bytes() > 0
                        && element.valueOffset() == 0
                        && (element.value() == Primitive.OPAQUE
                                || element.value().bytes == element.bytes()
                                || element.isComplex());
        if (!wellFormed || code < 0) {
            throw new IllegalArgumentException("no element has the code " + code);
        }
        return element;
    }

    public int bytes() {
        return code >>> 20;
    }

    public boolean supports(Op op) {
        Primitive kind = isPair() ? Primitive.OPAQUE : value();
        return switch (op) {
            case SUM -> kind.isInteger() || kind.isFloating();
            case PRODUCT, MIN, MAX -> kind.isInteger() || (kind.isFloating() && !isComplex());
            case BIT_AND, BIT_OR, BIT_XOR, UNSIGNED_MIN, UNSIGNED_MAX -> kind.isInteger();
            case AND, OR, XOR -> kind.isInteger() || kind == Primitive.BOOLEAN;
            case MIN_LOCATION, MAX_LOCATION -> isPair();
            case REPLACE, NO_OP -> true;
        };
    }

    public boolean isLong() {
        return code == LONG.code;
    }

    @Override
    public String toString() {
        if (value() == Primitive.OPAQUE) {
            return bytes() + " opaque bytes";
        }
        String name = isPair() ? "pair of " + value() + " and " + index() : (isComplex() ? "complex " : "") + value();
        return name.toLowerCase(Locale.ROOT);
    }

    boolean isComplex() {
        return !isPair() && value().isFloating() && bytes() == 2 * value().bytes;
    }

    public boolean isPair() {
        return indexOffset() != 0;
    }

    Primitive value() {
        return Primitive.fromCode(code & 0xF);
    }

    Primitive index() {
        return Primitive.fromCode(code >>> 4 & 0xF);
    }

    int valueOffset() {
        return code >>> 8 & 0x3F;
    }

    int indexOffset() {
        return code >>> 14 & 0x3F;
    }

    private static boolean isPair(Primitive value, Primitive index) {
        return PAIR_VALUES.contains(value) && (index == Primitive.INT || index == Primitive.LONG);
    }

    private static Element single(Primitive value, int bytes) {
        return encode(value, 0, Primitive.OPAQUE, 0, bytes);
    }

    private static Element encode(Primitive value, int valueOffset, Primitive index, int indexOffset, int bytes) {
        return new Element(value.code() | index.code() << 4 | valueOffset << 8 | indexOffset << 14 | bytes << 20);
    }
}
