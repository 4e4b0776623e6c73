package dev.oriel.datatype;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import dev.oriel.Datatype;
import dev.oriel.ffm.jdk.Buffers;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A datatype as the library uses it. Offsets count from a base, and positions along the packed stream. */
public final class CompiledType implements Datatype {
    static final CompiledType EMPTY = new CompiledType(Shape.EMPTY, Signature.EMPTY, Bounds.NONE, Bounds.NONE, null, 0);

    private static final int MAX_DEPTH = 64;

    /** A type made of nothing but pairs, seen as whole pairs with their padding. */
    private record Pairs(Element element, CompiledType type) {}

    private final Shape shape;
    private final Signature signature;
    private final Bounds extent;
    private final Bounds data;
    private final @Nullable Pairs pairs;
    private final int depth;
    private final @Nullable Element value;
    private final long meanBlockBytes;
    private final long offsetBits;
    private final @Nullable Columns columns;

    private CompiledType(
            Shape shape, Signature signature, Bounds extent, Bounds data, @Nullable Pairs pairs, int depth) {
        this.shape = shape;
        this.signature = signature;
        this.extent = extent;
        this.data = data;
        this.pairs = pairs;
        this.depth = depth;
        value = signature.kind != null && Element.hasNativeOrder(signature.kind) ? Element.of(signature.kind) : null;
        meanBlockBytes = shape.bytes() / shape.blocks();
        offsetBits = shape.offsetBits();
        columns = Columns.of(shape);
    }

    /** Throws {@link IllegalArgumentException} for a type that no factory made. */
    public static CompiledType of(Datatype type) {
        if (requireNonNull(type, "type") instanceof CompiledType compiled) {
            return compiled;
        }
        throw new IllegalArgumentException("only Datatype's factories make datatypes, not " + type.getClass());
    }

    static CompiledType ofValue(ValueLayout layout) {
        Bounds bounds = new Bounds(0, layout.byteSize());
        return new CompiledType(new Shape.Block(0, layout.byteSize()), Signature.of(layout), bounds, bounds, null, 0);
    }

    static CompiledType sequence(List<CompiledType> types) {
        List<CompiledType> filled =
                types.stream().filter(type -> type.byteSize() > 0).toList();
        Pairs first = filled.isEmpty() ? null : filled.getFirst().pairs;
        Pairs pairs = null;
        if (first != null
                && filled.stream().allMatch(type -> type.pairs != null && type.pairs.element.equals(first.element))) {
            pairs = new Pairs(
                    first.element,
                    sequence(filled.stream().map(CompiledType::asPairs).toList()));
        }
        return new CompiledType(
                Shape.sequence(filled.stream().map(type -> type.shape).toList()),
                Signature.sequence(filled.stream().map(type -> type.signature).toList()),
                types.stream().map(type -> type.extent).reduce(Bounds.NONE, Bounds::union),
                filled.stream().map(type -> type.data).reduce(Bounds.NONE, Bounds::union),
                pairs,
                types.stream().mapToInt(type -> type.depth).max().orElse(0));
    }

    CompiledType repeated(long count, long strideBytes) {
        return count == 1
                ? this
                : new CompiledType(
                        Shape.repeat(count, strideBytes, shape),
                        signature.repeat(count),
                        extent.repeated(count, strideBytes),
                        data.repeated(count, strideBytes),
                        mapPairs(type -> type.repeated(count, strideBytes)),
                        depth);
    }

    /**
     * Returns copies of this type at {@code count} byte offsets. It does not copy those, so they must not change while
     * the result is in use.
     */
    public CompiledType at(long[] places, int first, int count) {
        if (count < 2) {
            return count == 0 ? EMPTY : shifted(places[first]);
        }
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        long bits = 0;
        for (int i = first; i < first + count; i++) {
            least = Math.min(least, places[i]);
            greatest = Math.max(greatest, places[i]);
            bits |= places[i];
        }
        Bounds range = new Bounds(least, greatest);
        long bytes = Math.multiplyExact(count, byteSize());
        return new CompiledType(
                bytes == 0 ? shape : new Shape.Indexed(0, places, first, count, bits, shape, bytes),
                signature.repeat(count),
                extent.spreadOver(range),
                data.spreadOver(range),
                mapPairs(type -> type.at(places, first, count)),
                depth);
    }

    CompiledType shifted(long distance) {
        Shape moved = byteSize() == 0 ? shape : shape.shifted(distance);
        Pairs movedPairs = mapPairs(type -> type.shifted(distance));
        return new CompiledType(moved, signature, extent.shifted(distance), data.shifted(distance), movedPairs, depth);
    }

    CompiledType withExtent(long lowerBound, long bytes) {
        return new CompiledType(
                shape, signature, new Bounds(lowerBound, Math.addExact(lowerBound, bytes)), data, pairs, depth);
    }

    /** Marks this type as one pair. */
    CompiledType asOne(Element pair) {
        CompiledType bytes = ofValue(JAVA_BYTE).repeated(pair.bytes(), 1);
        CompiledType padded =
                new CompiledType(bytes.shape, bytes.signature.holding(signature), bytes.extent, bytes.data, null, 0);
        return new CompiledType(shape, signature, extent, data, new Pairs(pair, padded), depth);
    }

    /** Counts one more level of nesting, or refuses it. */
    CompiledType nested() {
        requireDepth(depth + 1);
        return new CompiledType(shape, signature, extent, data, pairs, depth + 1);
    }

    static void requireDepth(int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("a datatype may be nested " + MAX_DEPTH + " deep, and no more");
        }
    }

    @Override
    public Datatype repeat(long count) {
        return Datatypes.vector(count, 1, 1, this);
    }

    @Override
    public long byteSize() {
        return shape.bytes();
    }

    @Override
    public long byteExtent() {
        return extent.length();
    }

    @Override
    public void pack(MemorySegment source, MemorySegment packed) {
        Objects.checkFromToIndex(lowestByte(), endByte(), source.byteSize());
        pack(source, 0, 0, packed.asSlice(0, byteSize()), 0, byteSize());
    }

    @Override
    public void unpack(MemorySegment packed, MemorySegment destination) {
        Objects.checkFromToIndex(lowestByte(), endByte(), destination.byteSize());
        Objects.checkFromIndexSize(0, packed.byteSize(), byteSize());
        unpack(packed, 0, destination, 0, 0, packed.byteSize());
    }

    public long lowestByte() {
        return data.start();
    }

    public long endByte() {
        return data.end();
    }

    /** Whether the type is one block at its base, like a plain segment. */
    public boolean isContiguous() {
        return shape instanceof Shape.Block block && block.offset() == 0;
    }

    public long meanBlockBytes() {
        return meanBlockBytes;
    }

    /** Whether every block starts at a multiple of a power of two, if the type is placed at this base. */
    public boolean isAligned(long base, int alignment) {
        return ((base | offsetBits) & (alignment - 1)) == 0;
    }

    public boolean hasSameValuesAs(CompiledType other) {
        return signature.matches(other.signature);
    }

    public boolean isElementBoundary(long position) {
        return signature.isBoundary(position);
    }

    /** The one kind of all the values, or null if they are of several kinds or not in native byte order. */
    public @Nullable Element valueElement() {
        return value;
    }

    /** A layout that has each kind of value in this type, in no particular place. */
    public MemoryLayout values() {
        return signature.values;
    }

    public boolean hasOneKindOfValue() {
        return signature.kind != null;
    }

    /** The one kind of pair that the type is made of, or null. */
    public @Nullable Element pairElement() {
        return pairs == null ? null : pairs.element;
    }

    /** The same places with each pair's padding included, for a type that has a {@link #pairElement}. */
    public CompiledType asPairs() {
        return requireNonNull(pairs).type;
    }

    public void pack(MemorySegment memory, long base, long position, MemorySegment packed, long at, long bytes) {
        copy(true, memory, base, position, packed, at, bytes);
    }

    public void unpack(MemorySegment packed, long at, MemorySegment memory, long base, long position, long bytes) {
        copy(false, memory, base, position, packed, at, bytes);
    }

    /** Copies all of this type to the blocks of a run, or from them, if it has a column for each. Tells if it did. */
    public boolean tryTranspose(
            boolean pack, MemorySegment memory, long base, MemorySegment blocks, long blocksBase, Run run) {
        if (columns == null
                || columns.count() != run.count
                || columns.bytesEach() != run.blockBytes
                || !Buffers.areNative(memory, blocks)) {
            return false;
        }
        columns.copy(pack, memory, base, 0, run.count, blocks, blocksBase + run.offset, run.strideBytes);
        return true;
    }

    /** Finds the longest run that starts at a position and holds at most so many bytes. */
    public void runAt(long position, long maxBytes, Run run) {
        shape.runAt(0, position, maxBytes, run);
    }

    @Override
    public String toString() {
        return "Datatype[" + byteSize() + " bytes in an extent of " + byteExtent() + "]";
    }

    private void copy(
            boolean pack, MemorySegment memory, long base, long position, MemorySegment packed, long at, long bytes) {
        long done = 0;
        if (columns != null && bytes >= 2 * columns.bytesEach() && Buffers.areNative(memory, packed)) {
            long each = columns.bytesEach();
            long head = Math.floorMod(-position, each);
            long whole = (bytes - head) / each;
            copy(pack, memory, base, position, packed, at, head);
            columns.copy(pack, memory, base, (position + head) / each, whole, packed, at + head, each);
            done = head + whole * each;
        }
        if (done < bytes) {
            shape.copy(pack, memory, base, position + done, packed, at + done, bytes - done);
        }
    }

    private @Nullable Pairs mapPairs(UnaryOperator<CompiledType> change) {
        return pairs == null ? null : new Pairs(pairs.element, change.apply(pairs.type));
    }
}
