package dev.oriel.conformance.model;

import static dev.oriel.conformance.Data.zeros;

import dev.oriel.Datatype;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A datatype beside its naive model: the list of its elements, one by one, and its bounds.
 *
 * @param recipe how it was made, for the report of a failure
 */
record Shape(Datatype type, List<Shape.Cell> cells, long lowerBound, long upperBound, String recipe) {
    record Cell(long offset, ValueLayout layout) {
        long end() {
            return offset + layout.byteSize();
        }
    }

    private record Copy(long offset, Shape shape) {}

    static Shape value(ValueLayout layout) {
        return new Shape(Datatype.of(layout), List.of(new Cell(0, layout)), 0, layout.byteSize(), layout.toString());
    }

    /** Returns the shape of a sequence of structs, each a value and then padding. */
    static Shape padded(ValueLayout layout, int count) {
        MemoryLayout whole = MemoryLayout.sequenceLayout(
                count, MemoryLayout.structLayout(layout, MemoryLayout.paddingLayout(layout.byteSize())));
        List<Cell> cells = IntStream.range(0, count)
                .mapToObj(i -> new Cell(2L * i * layout.byteSize(), layout))
                .toList();
        return new Shape(Datatype.of(whole), cells, 0, whole.byteSize(), whole.toString());
    }

    Shape repeat(int count) {
        return of(type.repeat(count), copies(0, count), "repeat", count, this);
    }

    Shape vector(int count, int length, long stride, boolean inBytes) {
        long strideBytes = inBytes ? stride : stride * extent();
        return of(
                inBytes
                        ? Datatype.vectorInBytes(count, length, stride, type)
                        : Datatype.vector(count, length, stride, type),
                IntStream.range(0, count).boxed().flatMap(i -> copies(i * strideBytes, length)),
                inBytes ? "vectorInBytes" : "vector",
                count,
                length,
                stride,
                this);
    }

    Shape indexed(long[] lengths, long[] places, boolean inBytes) {
        return of(
                inBytes ? Datatype.indexedInBytes(lengths, places, type) : Datatype.indexed(lengths, places, type),
                IntStream.range(0, lengths.length)
                        .boxed()
                        .flatMap(i -> copies(places[i] * (inBytes ? 1 : extent()), lengths[i])),
                inBytes ? "indexedInBytes" : "indexed",
                lengths,
                places,
                this);
    }

    static Shape struct(long[] lengths, long[] places, List<Shape> members) {
        return of(
                Datatype.struct(
                        lengths, places, members.stream().map(Shape::type).toArray(Datatype[]::new)),
                IntStream.range(0, lengths.length)
                        .boxed()
                        .flatMap(i -> members.get(i).copies(places[i], lengths[i])),
                "struct",
                lengths,
                places,
                members);
    }

    Shape subarray(long[] sizes, long[] subsizes, long[] starts) {
        LongStream indices = LongStream.of(0);
        long total = 1;
        for (int i = 0; i < sizes.length; i++) {
            int dimension = i;
            indices = indices.flatMap(outer -> LongStream.range(0, subsizes[dimension])
                    .map(inner -> outer * sizes[dimension] + starts[dimension] + inner));
            total *= sizes[i];
        }
        Shape box = of(
                Datatype.subarray(sizes, subsizes, starts, type),
                indices.mapToObj(index -> new Copy(index * extent(), this)),
                "subarray",
                sizes,
                subsizes,
                starts,
                this);
        return new Shape(box.type, box.cells, 0, total * extent(), box.recipe);
    }

    Shape resized(long lower, long extent) {
        return new Shape(
                Datatype.resized(lower, extent, type),
                cells,
                lower,
                lower + extent,
                "resized[%d, %d, %s]".formatted(lower, extent, this));
    }

    /** Returns this shape moved so that its first byte is at the base, as the type of a segment needs. */
    Shape fromZero() {
        return indexed(
                new long[] {1},
                new long[] {-cells.stream().mapToLong(Cell::offset).min().orElse(0)},
                true);
    }

    long extent() {
        return upperBound - lowerBound;
    }

    long size() {
        return cells.stream().mapToLong(cell -> cell.layout.byteSize()).sum();
    }

    /** Returns the offset just past the last byte. */
    long end() {
        return cells.stream().mapToLong(Cell::end).max().orElse(0);
    }

    boolean namesAByteTwice() {
        List<Cell> sorted =
                cells.stream().sorted(Comparator.comparingLong(Cell::offset)).toList();
        return IntStream.range(1, sorted.size())
                .anyMatch(i -> sorted.get(i).offset < sorted.get(i - 1).end());
    }

    MemorySegment pack(MemorySegment spread) {
        MemorySegment packed = zeros(size());
        forEachCell(spread, packed, (place, element) -> element.copyFrom(place));
        return packed;
    }

    MemorySegment unpack(MemorySegment packed, MemorySegment spread) {
        forEachCell(spread, packed, MemorySegment::copyFrom);
        return spread;
    }

    private void forEachCell(
            MemorySegment spread, MemorySegment packed, BiConsumer<MemorySegment, MemorySegment> action) {
        long position = 0;
        for (Cell cell : cells) {
            action.accept(
                    spread.asSlice(cell.offset, cell.layout.byteSize()),
                    packed.asSlice(position, cell.layout.byteSize()));
            position += cell.layout.byteSize();
        }
    }

    private Stream<Copy> copies(long offset, long count) {
        return LongStream.range(0, count).mapToObj(i -> new Copy(offset + i * extent(), this));
    }

    private static Shape of(Datatype type, Stream<Copy> stream, String factory, Object... arguments) {
        List<Copy> copies = stream.toList();
        return new Shape(
                type,
                copies.stream()
                        .flatMap(copy ->
                                copy.shape.cells.stream().map(cell -> new Cell(copy.offset + cell.offset, cell.layout)))
                        .toList(),
                copies.stream()
                        .mapToLong(copy -> copy.offset + copy.shape.lowerBound)
                        .min()
                        .orElse(0),
                copies.stream()
                        .mapToLong(copy -> copy.offset + copy.shape.upperBound)
                        .max()
                        .orElse(0),
                factory + Arrays.deepToString(arguments));
    }

    @Override
    public String toString() {
        return recipe;
    }
}
