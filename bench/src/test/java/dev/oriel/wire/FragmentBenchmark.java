package dev.oriel.wire;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.bench.jmh.Brief;
import dev.oriel.wire.MessageRecords.Chunk;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Setup;

/** Writes and reads a fragment of 8-byte chunks. The time is per record. */
public class FragmentBenchmark extends Brief {
    private static final int RECORDS = 256;
    private static final int RECORD_BYTES = RecordFormat.HEADER_BYTES + Long.BYTES;
    private static final int FRAGMENT_BYTES = RECORDS * RECORD_BYTES;

    private final MemorySegment fragment = Arena.global().allocate(FRAGMENT_BYTES, 64);
    private final MemorySegment memory = Arena.global().allocate(JAVA_LONG, RECORDS);
    private final Outgoing outgoing = new Outgoing(null);
    private final Incoming incoming = new Incoming();

    @Setup
    public void fill() {
        encode();
    }

    @Benchmark
    @OperationsPerInvocation(RECORDS)
    public void encode() {
        for (long i = 0; i < RECORDS; i++) {
            long at = i * RECORD_BYTES;
            outgoing.start(RecordType.DATA, 1).set(Chunk.RENDEZVOUS, i * Long.BYTES);
            RecordFormat.writeHeader(fragment, at, outgoing, Long.BYTES);
            MemorySegment.copy(memory, i * Long.BYTES, fragment, at + RecordFormat.HEADER_BYTES, Long.BYTES);
        }
    }

    @Benchmark
    @OperationsPerInvocation(RECORDS)
    public void decode() {
        for (int at = 0; at < FRAGMENT_BYTES; ) {
            at += incoming.wrap(fragment, at, FRAGMENT_BYTES - at);
            incoming.require(incoming.type() == RecordType.DATA, "another type");
            MemorySegment.copy(
                    incoming.buffer(),
                    incoming.dataOffset(),
                    memory,
                    incoming.getLong(Chunk.RENDEZVOUS),
                    incoming.dataBytes());
        }
    }
}
