package dev.oriel.bench.jmh;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Reductions;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** The kernels that apply an accumulate, with and without the Vector API. */
public class AccumulateBenchmark extends Brief {
    @Param({"64", "65536"})
    public long bytes;

    @Param({"SUM", "MAX"})
    public Op op;

    @Param({"double", "int"})
    public String type;

    private Element element;
    private MemorySegment target;
    private MemorySegment operands;

    @Setup
    public void allocate() {
        element = Map.of("double", Element.DOUBLE, "long", Element.LONG, "int", Element.INT)
                .get(type);
        target = Arena.global().allocate(bytes, 4096);
        // As doubles these bits are a normal number; subnormal ones would be slow.
        operands = Arena.global().allocate(bytes, 4096).fill((byte) 0x3F);
    }

    @Benchmark
    @Fork(value = 1, jvmArgsAppend = "--add-modules=jdk.incubator.vector")
    public void vectors() {
        Reductions.apply(op, element, target, 0, operands, 0, bytes);
    }

    /** Naming the JVM's flags keeps the fork from inheriting the Vector API's module. */
    @Benchmark
    @Fork(value = 1, jvmArgs = "--sun-misc-unsafe-memory-access=allow")
    public void arrays() {
        Reductions.apply(op, element, target, 0, operands, 0, bytes);
    }
}
