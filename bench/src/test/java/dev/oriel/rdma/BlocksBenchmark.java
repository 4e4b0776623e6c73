package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.oriel.Datatype;
import dev.oriel.Settings;
import dev.oriel.bench.jmh.Brief;
import dev.oriel.datatype.CompiledType;
import dev.oriel.transport.Link;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** The CPU time for each block of a strided put: as work requests, or packed and unpacked. The threshold is where they meet. */
@OperationsPerInvocation(BlocksBenchmark.BLOCKS)
public class BlocksBenchmark extends Brief {
    static final int BLOCKS = 512;

    @Param({"8", "64", "128", "256", "512", "4096"})
    public int blockBytes;

    private final Blocks blocks = new Blocks();
    private Rig rig;
    private RdmaLink link;
    private Rig.Exposed source;
    private Rig.Exposed target;
    private CompiledType type;
    private MemorySegment fragment;

    @Setup
    public void start() {
        rig = new Rig(new RdmaProvider(new InstantVerbs(), HostFiles.OF_THIS_HOST), 2, Settings.defaults());
        link = rig.link(0, 1);
        long strideBytes = 2L * blockBytes;
        source = rig.expose(0, BLOCKS * strideBytes);
        target = rig.expose(1, BLOCKS * strideBytes);
        type = CompiledType.of(Datatype.vector(BLOCKS, blockBytes, strideBytes, Datatype.of(JAVA_BYTE)));
        fragment = rig.arena.allocate(Link.FRAGMENT_BYTES, Long.BYTES);
        blocks.blockBytes = blockBytes;
        blocks.localStrideBytes = strideBytes;
    }

    @TearDown
    public void stop() {
        rig.close();
    }

    @Benchmark
    public void chained() {
        post(blocks.localStrideBytes);
    }

    @Benchmark
    public void gathered() {
        post(blockBytes);
    }

    @Benchmark
    public void packed() {
        for (long at = 0; at < type.byteSize(); at += fragment.byteSize()) {
            long bytes = Math.min(fragment.byteSize(), type.byteSize() - at);
            type.pack(source.memory(), 0, at, fragment, 0, bytes);
            type.unpack(fragment, 0, target.memory(), 0, at, bytes);
        }
    }

    private void post(long remoteStrideBytes) {
        blocks.remoteStrideBytes = remoteStrideBytes;
        for (long done = 0; done < BLOCKS; ) {
            blocks.count = BLOCKS - done;
            blocks.localOffset = done * blocks.localStrideBytes;
            blocks.remoteAddress = target.address() + done * remoteStrideBytes;
            done += link.tryWrite(source.memory(), blocks, target.rkey());
            rig.end(0).transport.poll(rig.end(0));
        }
    }
}
