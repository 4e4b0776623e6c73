package dev.oriel.datatype;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Op;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.ffm.jdk.HeapArrays;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.LongStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;

class ReductionsTest {
    private static final ValueLayout[] NUMBERS = {
        JAVA_BYTE, JAVA_SHORT, JAVA_CHAR, JAVA_INT, JAVA_LONG, JAVA_FLOAT, JAVA_DOUBLE
    };

    @Tag("slow")
    @Property(tries = 300, seed = "1")
    void kernelsGiveWhatThePlainLoopGives(@ForAll long seed, @ForAll Op op, @ForAll boolean byVectors) {
        Random random = new Random(seed);
        for (ValueLayout layout : NUMBERS) {
            Element element = Element.of(layout);
            if (element.supports(op)) {
                try (Arena arena = Arena.ofConfined()) {
                    long bytes = element.bytes() * random.nextLong(3000);
                    MemorySegment operands = randomBytes(arena, random, bytes + 3);
                    MemorySegment fast = randomBytes(arena, random, bytes + 1);
                    MemorySegment plain = arena.allocate(bytes + 1).copyFrom(fast);
                    long done = byVectors && ArrayKernels.covers(op, element.value())
                            ? VectorKernels.apply(op, element.value(), fast, 1, operands, 3, bytes)
                            : 0;
                    Reductions.apply(op, element, fast, 1 + done, operands, 3 + done, bytes - done);
                    Reductions.applyPlainly(op, element, plain, 1, operands, 3, bytes);
                    assertArrayEquals(values(plain, layout), values(fast, layout), op + " on " + layout);
                }
            }
        }
    }

    @Property(tries = 100, seed = "1")
    void javaArraysGiveWhatThePlainLoopGivesAtAnyTwoOffsets(@ForAll long seed, @ForAll Op op) {
        Random random = new Random(seed);
        List<Function<MemorySegment, MemorySegment>> toArrays = List.of(
                memory -> MemorySegment.ofArray(memory.toArray(JAVA_LONG)),
                memory -> MemorySegment.ofArray(memory.toArray(ValueLayout.JAVA_INT)),
                memory -> MemorySegment.ofArray(memory.toArray(ValueLayout.JAVA_DOUBLE)),
                memory -> MemorySegment.ofArray(memory.toArray(ValueLayout.JAVA_FLOAT)));
        for (Function<MemorySegment, MemorySegment> toArray : toArrays) {
            MemorySegment noise =
                    MemorySegment.ofArray(random.ints(1000, 0, 1 << 30).toArray());
            MemorySegment fast = toArray.apply(Arena.ofAuto().allocate(2000, 8).copyFrom(noise.asSlice(0, 2000)));
            MemorySegment operands =
                    toArray.apply(Arena.ofAuto().allocate(2000, 8).copyFrom(noise.asSlice(2000)));
            MemorySegment plain = Arena.ofAuto().allocate(2000).copyFrom(fast);
            Element element = Element.of(HeapArrays.elementOf(fast));
            if (element.supports(op)) {
                long from = 8 * random.nextLong(1, 4);
                MemorySegment source = random.nextBoolean() ? operands : operands.asReadOnly();
                Reductions.apply(op, element, fast.asSlice(8), 8, source, from, 1600);
                Reductions.applyPlainly(op, element, plain, 16, source, from, 1600);
                assertEquals(-1, plain.mismatch(fast), op + " on " + element);
            }
        }
    }

    @Example
    void aMappedFileThatIsCutThrowsEvenOnceTheKernelsAreCompiled() throws IOException {
        int bytes = 4096;
        Element longs = Element.of(JAVA_LONG);
        try (FileChannel file = FileChannel.open(Files.createTempFile("cut", null), READ, WRITE, DELETE_ON_CLOSE);
                Arena arena = Arena.ofConfined()) {
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
            MemorySegment sound = arena.allocate(bytes);
            // Long enough for vectors to take over, were the memory not mapped.
            for (int i = 0; i < 200_000; i++) {
                Reductions.apply(Op.SUM, longs, mapped, 0, sound, 0, bytes);
                Reductions.apply(Op.SUM, longs, sound, 0, mapped, 0, bytes);
            }
            file.truncate(0);
            for (MemorySegment[] pair : new MemorySegment[][] {{mapped, sound}, {sound, mapped}}) {
                assertThrows(InternalError.class, () -> {
                    Reductions.apply(Op.SUM, longs, pair[0], 0, pair[1], 0, bytes);
                    Buffers.throwIfFaulted(mapped);
                });
            }
        }
    }

    @Property(seed = "1")
    void aCodeFromTheWireIsRefusedOrStaysInsideItsElement(@ForAll int code, @ForAll Op op) {
        Element element;
        try {
            element = Element.fromCode(code & ~0x88);
        } catch (IllegalArgumentException | IndexOutOfBoundsException refused) {
            return;
        }
        MemorySegment one = MemorySegment.ofArray(new byte[element.bytes()]);
        Reductions.apply(element.supports(op) ? op : Op.REPLACE, element, one, 0, one, 0, element.bytes());
        assertEquals(-1, one.mismatch(MemorySegment.ofArray(new byte[element.bytes()])));
    }

    /** Boxed, so that all NaNs are equal: Java does not say which one an operation gives. */
    private static Object[] values(MemorySegment memory, ValueLayout layout) {
        VarHandle handle = layout.withByteAlignment(1).varHandle();
        return LongStream.range(0, memory.byteSize() / layout.byteSize() - (layout.byteSize() == 1 ? 1 : 0))
                .mapToObj(i -> (Object) handle.get(memory, 1 + i * layout.byteSize()))
                .toArray();
    }

    private static MemorySegment randomBytes(Arena arena, Random random, long count) {
        byte[] bytes = new byte[(int) count];
        random.nextBytes(bytes);
        return arena.allocateFrom(JAVA_BYTE, bytes);
    }
}
