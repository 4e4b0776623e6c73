package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Settings;
import dev.oriel.Window;
import dev.oriel.bench.jmh.Brief;
import dev.oriel.runtime.LocalJob;
import dev.oriel.tcp.TcpProvider;
import dev.oriel.transport.TransportProvider;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** The CPU time of puts over RDMA, through the public API, against a NIC that completes at once. */
public class PostBenchmark extends Brief {
    private static final int TARGET = 1;

    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private CompletableFuture<Void> job;
    private Window window;
    private MemorySegment word;

    @Setup
    public void start() {
        CompletableFuture<Void> ready = new CompletableFuture<>();
        Settings settings = Settings.defaults().with("transport", "rdma");
        List<TransportProvider> providers =
                List.of(new TcpProvider(), new RdmaProvider(new InstantVerbs(), HostFiles.OF_THIS_HOST));
        job = CompletableFuture.runAsync(() -> LocalJob.run(2, settings, providers, world -> {
            try (Arena arena = world.newArena();
                    Window opened = world.allocate(Long.BYTES);
                    var _ = opened.lockAll()) {
                if (world.rank() == 0) {
                    window = opened;
                    word = arena.allocate(JAVA_LONG);
                    ready.complete(null);
                }
                finished.join();
            }
        }));
        CompletableFuture.anyOf(ready, job).join();
    }

    @TearDown
    public void stop() {
        finished.complete(null);
        job.join();
    }

    @Benchmark
    public void put() {
        window.put(TARGET, 0, word);
    }

    @Benchmark
    public void putValue() {
        window.put(TARGET, 0, JAVA_LONG, 42);
    }

    @Benchmark
    public void putAndFlush() {
        window.put(TARGET, 0, word);
        window.flush(TARGET);
    }
}
