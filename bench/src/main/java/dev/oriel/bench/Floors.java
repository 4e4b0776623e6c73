package dev.oriel.bench;

import static dev.oriel.bench.Benchmark.Trait.BURST;

import dev.oriel.Communicator;
import dev.oriel.Op;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A transfer without Oriel: what the machine and the JVM allow at best. */
final class Floors {
    static final Benchmark COPY = Benchmark.sweep("bare-copy", "MemorySegment.copy, without Oriel", Floors::copy);
    static final Benchmark COPY_BURST =
            Benchmark.sweep("bare-copy-bandwidth", "a burst of copies, without Oriel", Floors::copyBurst, BURST);
    static final Benchmark SOCKET = Benchmark.sweep(
            "bare-socket",
            "data one way and a byte back on a busy-polled loopback socket, without Oriel",
            Floors::socket);
    static final Benchmark SOCKET_BURST =
            Benchmark.sweep("bare-socket-bandwidth", "a burst's data in one such round trip", Floors::socket, BURST);

    private Floors() {}

    /** Returns a case's transfer without Oriel, if there is one for the ranks' route. Collective. */
    static Optional<Benchmark> under(Benchmark benchmark, Communicator pair) {
        boolean burst = benchmark.has(BURST);
        return switch (pair.routeTo(1 - pair.rank())) {
            case SHARED_MEMORY -> Optional.of(burst ? COPY_BURST : COPY);
            case TCP -> shareLoopback(pair) ? Optional.of(burst ? SOCKET_BURST : SOCKET) : Optional.empty();
            case SELF, RDMA -> Optional.empty();
        };
    }

    private static Workload copy(Trial trial) {
        MemorySegment source = trial.source();
        MemorySegment destination = trial.buffer();
        return atOrigin(trial, destination, steps -> {
            for (int i = 0; i < steps; i++) {
                destination.copyFrom(source);
                // This costs no instruction on x86, and keeps the JIT from dropping all copies but the last.
                VarHandle.releaseFence();
            }
        });
    }

    private static Workload copyBurst(Trial trial) {
        MemorySegment[] sources = trial.pieces(trial.source());
        MemorySegment destination = trial.buffer();
        long bytes = trial.bytes();
        return atOrigin(trial, destination, steps -> {
            for (int i = 0; i < steps; i++) {
                for (int j = 0; j < sources.length; j++) {
                    MemorySegment.copy(sources[j], 0, destination, j * bytes, bytes);
                }
                VarHandle.releaseFence();
            }
        });
    }

    private static Workload atOrigin(Trial trial, MemorySegment destination, Workload.Loop loop) {
        return trial.isOrigin()
                ? new Workload(trial.burst(), loop, _ -> Data.expectCopy(destination, Trial.ORIGIN))
                : new Workload(trial.burst(), Workload.Loop.IDLE, _ -> {});
    }

    private static Workload socket(Trial trial) {
        if (!shareLoopback(trial.ranks())) {
            throw new IllegalStateException("a bare socket runs on loopback, so start both ranks on one host");
        }
        boolean sends = trial.isOrigin();
        MemorySegment memory = sends ? trial.source() : trial.buffer();
        ByteBuffer data = memory.asByteBuffer();
        ByteBuffer receipt = ByteBuffer.allocateDirect(1);
        BareSocket socket = BareSocket.between(trial.ranks());
        trial.hold(socket::close);
        return new Workload(
                trial.burst(),
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        if (sends) {
                            socket.write(data);
                            socket.read(receipt);
                        } else {
                            socket.read(data);
                            socket.write(receipt);
                        }
                    }
                },
                _ -> Data.expectCopy(memory, Trial.ORIGIN));
    }

    /** Whether two ranks run on one kernel and in one network namespace. Collective. */
    private static boolean shareLoopback(Communicator pair) {
        try {
            long kernel =
                    Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).hashCode();
            long namespace = Files.readSymbolicLink(Path.of("/proc/self/ns/net"))
                    .toString()
                    .hashCode();
            return pair.allReduce((kernel << Integer.SIZE) + namespace, Op.BIT_XOR) == 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
