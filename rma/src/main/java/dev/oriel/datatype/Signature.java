package dev.oriel.datatype;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.UnionLayout;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A datatype's sequence of values, wherever they lie. Two sequences are compared by a polynomial hash modulo
 * 2<sup>61</sup> - 1, which composes without visiting each value.
 */
final class Signature {
    static final Signature EMPTY = new Signature(0, 0, 1, null, new Signature[0]);

    private static final long MODULUS = (1L << 61) - 1;
    private static final long BASE = 0x0D6E_8FEB_8666_59FDL;

    private final long bytes;
    private final long hash;

    /** The base to the power of the number of values. */
    private final long power;

    /** The one kind of all the values, or null if there are several or none. */
    final @Nullable ValueLayout kind;

    /** Each kind of value once: that kind, or a union of them. */
    final MemoryLayout values;

    /** If there are several kinds: the sequences that, one after another, are repeated to make up the size. */
    private final Signature[] parts;

    private final long[] starts;

    private Signature(long bytes, long hash, long power, @Nullable ValueLayout kind, Signature[] parts) {
        this(bytes, hash, power, kind, parts, parts.length == 0 && kind != null ? kind : unionOf(parts));
    }

    private Signature(
            long bytes, long hash, long power, @Nullable ValueLayout kind, Signature[] parts, MemoryLayout values) {
        this.values = values;
        this.bytes = bytes;
        this.hash = hash;
        this.power = power;
        this.kind = kind;
        this.parts = kind == null ? parts : new Signature[0];
        starts = new long[this.parts.length + 1];
        for (int i = 0; i < this.parts.length; i++) {
            starts[i + 1] = starts[i] + parts[i].bytes;
        }
    }

    static Signature of(ValueLayout value) {
        return new Signature(value.byteSize(), codeOf(value), BASE, value, new Signature[0]);
    }

    static Signature sequence(List<Signature> signatures) {
        Signature[] parts = signatures.stream().filter(part -> part.bytes > 0).toArray(Signature[]::new);
        long bytes = 0;
        long hash = 0;
        long power = 1;
        ValueLayout kind = parts.length == 0 ? null : parts[0].kind;
        for (Signature part : parts) {
            bytes = Math.addExact(bytes, part.bytes);
            hash = (multiply(hash, part.power) + part.hash) % MODULUS;
            power = multiply(power, part.power);
            kind = kind != null && part.kind != null && codeOf(kind) == codeOf(part.kind) ? kind : null;
        }
        return new Signature(bytes, hash, power, kind, parts);
    }

    Signature repeat(long count) {
        if (count <= 1 || bytes == 0) {
            return count == 1 ? this : EMPTY;
        }
        long allHash = 0;
        long allPower = 1;
        for (long bit = Long.highestOneBit(count); bit != 0; bit >>>= 1) {
            allHash = (multiply(allHash, allPower) + allHash) % MODULUS;
            allPower = multiply(allPower, allPower);
            if ((count & bit) != 0) {
                allHash = (multiply(allHash, power) + hash) % MODULUS;
                allPower = multiply(allPower, power);
            }
        }
        return new Signature(Math.multiplyExact(count, bytes), allHash, allPower, kind, new Signature[] {this});
    }

    /** The same bytes, known to hold the values of another sequence. */
    Signature holding(Signature other) {
        return new Signature(bytes, hash, power, kind, parts, other.values);
    }

    boolean matches(Signature other) {
        return bytes == other.bytes && hash == other.hash;
    }

    /** Whether a position in the packed stream is between two values. */
    boolean isBoundary(long position) {
        if (position == 0 || kind != null) {
            return kind == null || position % kind.byteSize() == 0;
        }
        long within = position % starts[parts.length];
        int i = Shape.Sequence.indexAt(starts, within);
        return parts[i].isBoundary(within - starts[i]);
    }

    private static MemoryLayout unionOf(Signature[] parts) {
        int same = 0;
        while (same < parts.length && parts[same].values.equals(parts[0].values)) {
            same++;
        }
        if (same > 0 && same == parts.length) {
            return parts[0].values;
        }
        return MemoryLayout.unionLayout(Arrays.stream(parts)
                .flatMap(part -> part.values instanceof UnionLayout union
                        ? union.memberLayouts().stream()
                        : Stream.of(part.values.withoutName()))
                .distinct()
                .toArray(MemoryLayout[]::new));
    }

    private static int codeOf(ValueLayout value) {
        return 2 * Primitive.of(value).code() + (Element.hasNativeOrder(value) ? 1 : 2);
    }

    private static long multiply(long a, long b) {
        long low = a * b;
        return ((Math.multiplyHigh(a, b) << 3 | low >>> 61) + (low & MODULUS)) % MODULUS;
    }
}
