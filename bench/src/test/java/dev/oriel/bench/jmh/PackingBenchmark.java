package dev.oriel.bench.jmh;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.oriel.Datatype;
import dev.oriel.datatype.CompiledType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Packs and unpacks 4,096 doubles, laid out in several ways. */
public class PackingBenchmark extends Brief {
    private static final int DOUBLES = 4096;
    private static final Datatype DOUBLE = Datatype.of(JAVA_DOUBLE);

    public enum Layout {
        COLUMN,
        ROWS,
        INDEXED,
        TRANSPOSED;

        Datatype type() {
            return switch (this) {
                case COLUMN -> Datatype.vector(DOUBLES, 1, 16, DOUBLE);
                case ROWS -> Datatype.subarray(new long[] {128, 128}, new long[] {64, 64}, new long[] {32, 32}, DOUBLE);
                case INDEXED ->
                    Datatype.indexed(
                            LongStream.range(0, DOUBLES / 2)
                                    .map(i -> i % 2 == 0 ? 1 : 3)
                                    .toArray(),
                            LongStream.range(0, DOUBLES / 2)
                                    .map(i -> 8 * i + i % 3)
                                    .toArray(),
                            DOUBLE);
                case TRANSPOSED ->
                    Datatype.resized(0, Double.BYTES, Datatype.vector(64, 1, 100, DOUBLE))
                            .repeat(64);
            };
        }
    }

    @Param
    public Layout layout;

    private CompiledType type;
    private MemorySegment memory;
    private MemorySegment packed;

    @Setup
    public void allocate() {
        type = CompiledType.of(layout.type());
        memory = Arena.global().allocate(type.endByte(), 4096);
        packed = Arena.global().allocate(type.byteSize(), 4096);
    }

    @Benchmark
    public void pack() {
        type.pack(memory, 0, 0, packed, 0, packed.byteSize());
    }

    @Benchmark
    public void unpack() {
        type.unpack(packed, 0, memory, 0, 0, packed.byteSize());
    }
}
