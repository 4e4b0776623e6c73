package dev.oriel.bench.jmh;

import dev.oriel.Oriel;
import dev.oriel.Settings;
import dev.oriel.Window;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** A put to another rank through the public API, beside the copy that it comes down to on shared memory. */
public class PutBenchmark extends Brief {
    private static final int TARGET = 1;

    @Param({"8", "4096", "1048576"})
    public long bytes;

    @Param("shm")
    public String transport;

    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private CompletableFuture<Void> job;
    private Window window;
    private MemorySegment source;
    private MemorySegment local;

    /** The ranks only keep the window open: JMH's thread makes the calls, as any thread of rank 0 may. */
    @Setup
    public void start() {
        CompletableFuture<Void> ready = new CompletableFuture<>();
        Settings settings = Settings.defaults().with("transport", transport);
        job = CompletableFuture.runAsync(() -> Oriel.runLocal(2, settings, world -> {
            try (Arena arena = world.newArena();
                    Window opened = world.allocate(bytes);
                    var _ = opened.lockAll()) {
                if (world.rank() == 0) {
                    window = opened;
                    local = opened.local();
                    source = arena.allocate(bytes, 4096);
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
    public void putAndFlush() {
        window.put(TARGET, 0, source);
        window.flush(TARGET);
    }

    @Benchmark
    public void bareCopy() {
        local.copyFrom(source);
    }
}
