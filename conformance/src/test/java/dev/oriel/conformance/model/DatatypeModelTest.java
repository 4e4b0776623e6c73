package dev.oriel.conformance.model;

import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.conformance.Element;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;

/** Random datatypes against a model that moves one element at a time. */
class DatatypeModelTest {
    @Provide
    Arbitrary<Shape> shapes() {
        return Shapes.any();
    }

    @Provide
    Arbitrary<List<Shape>> severalShapes() {
        return Shapes.any().list().ofSize(6);
    }

    @Provide
    Arbitrary<Placements.Placement> pairs() {
        return Placements.of(2);
    }

    @Property(tries = 1000, seed = "1")
    void sizeAndExtentMatch(@ForAll("shapes") Shape shape) {
        assertEquals(shape.size(), shape.type().byteSize());
        assertEquals(shape.extent(), shape.type().byteExtent());
    }

    @Tag("slow")
    @Property(tries = 60, seed = "2")
    void everyTransferMatches(
            @ForAll("pairs") Placements.Placement placement,
            @ForAll WindowKind kind,
            @ForAll("severalShapes") List<Shape> shapes) {
        placement.job().run(world -> {
            for (Shape given : shapes) {
                Shape shape = given.fromZero();
                try (WindowKind.Opened opened = kind.open(world, Math.max(shape.end(), shape.size()))) {
                    assertReads(world, opened, shape);
                    if (!shape.namesAByteTwice()) {
                        assertWrites(world, opened, shape);
                        assertAccumulates(world, opened, shape);
                    }
                    opened.window().free();
                }
            }
        });
    }

    private static void assertReads(Communicator world, WindowKind.Opened opened, Shape shape) {
        MemorySegment spread = fill(opened.local(), 1);
        MemorySegment got = zeros(shape.size());
        opened.window().fence();
        opened.window().get(next(world), opened.base(next(world)), shape.type(), got);
        opened.window().fence();
        assertSameBytes(shape.pack(spread), got, "a get of " + shape);

        Request.awaitAll(
                world.sendAsync(next(world), 0, spread, shape.type()),
                world.receiveAsync(previous(world), 0, got.fill((byte) 0)));
        assertSameBytes(shape.pack(spread), got, "a send of " + shape);

        shape.type().pack(spread, got.fill((byte) 0));
        assertSameBytes(shape.pack(spread), got, "a pack of " + shape);
    }

    private static void assertWrites(Communicator world, WindowKind.Opened opened, Shape shape) {
        long bytes = opened.local().byteSize();
        long base = opened.base(next(world));
        MemorySegment source = pattern(2, bytes);
        MemorySegment packed = shape.pack(source);
        MemorySegment got = pattern(3, bytes);
        opened.window().fence();
        opened.window().put(next(world), base, shape.type(), source, shape.type());
        opened.window().fence();
        opened.window().get(next(world), base, shape.type(), got, shape.type());
        opened.window().fence();
        assertSameBytes(shape.unpack(packed, pattern(1, bytes)), opened.local(), "a put of " + shape);
        assertSameBytes(shape.unpack(packed, pattern(3, bytes)), got, "a get into " + shape);

        Request.awaitAll(
                world.sendAsync(next(world), 0, packed),
                world.receiveAsync(previous(world), 0, fill(got, 4), shape.type()));
        assertSameBytes(shape.unpack(packed, pattern(4, bytes)), got, "a receive into " + shape);

        shape.type().unpack(packed, fill(got, 5));
        assertSameBytes(shape.unpack(packed, pattern(5, bytes)), got, "an unpack into " + shape);
    }

    private static void assertAccumulates(Communicator world, WindowKind.Opened opened, Shape shape) {
        ValueLayout layout = shape.cells().getFirst().layout();
        if (!shape.cells().stream().allMatch(cell -> cell.layout().equals(layout))) {
            return;
        }
        long bytes = opened.local().byteSize();
        MemorySegment before = shape.pack(fill(opened.local(), 5));
        MemorySegment source = pattern(6, bytes);
        MemorySegment fetched = zeros(bytes);
        Datatype type = shape.type();
        opened.window().fence();
        opened.window().getAccumulate(next(world), opened.base(next(world)), type, source, type, fetched, type, Op.SUM);
        opened.window().fence();
        assertSameBytes(shape.unpack(before, zeros(bytes)), fetched, "a fetch of " + shape);
        MemorySegment sums = new Element(layout).combine(before, shape.pack(source), Op.SUM);
        assertSameBytes(shape.unpack(sums, pattern(5, bytes)), opened.local(), "a sum into " + shape);
    }
}
