package dev.oriel.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.sun.management.OperatingSystemMXBean;
import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Window;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/** The cases in which a rank has several threads. The first one's steps are timed, and the others run beside it. */
final class Threaded {
    private static final int WAKING_TAG = 1;
    private static final int RIVALS = 16;
    private static final int WAITERS = 10_000;
    private static final int BULK_BYTES = 1 << 20;
    private static final long CPU_SAMPLE_NANOS = 1_000_000_000;

    /** Two writers put this far apart, so that they share no cache line. */
    private static final long APART_BYTES = 4096;

    private Threaded() {}

    static Workload pingPongBesideWaiter(Trial trial) {
        Communicator ranks = trial.ranks();
        var waiter = CompletableFuture.runAsync(
                () -> ranks.receive(ranks.rank(), WAKING_TAG, MemorySegment.NULL),
                Thread.ofPlatform().daemon()::start);
        trial.hold(() -> {
            ranks.send(ranks.rank(), WAKING_TAG, MemorySegment.NULL);
            waiter.join();
        });
        return Coordination.sendPingPong(trial);
    }

    /** A median hides what other threads cost, so this also compares the CPU time with that after they have gone. */
    static Workload pingPongAmongWaiters(Trial trial) {
        Communicator ranks = trial.ranks();
        List<CompletableFuture<Void>> waiters = IntStream.range(0, WAITERS)
                .mapToObj(i -> CompletableFuture.runAsync(
                        () -> ranks.receive(ranks.rank(), WAKING_TAG + i, MemorySegment.NULL),
                        Thread::startVirtualThread))
                .toList();
        Workload pingPong = Coordination.sendPingPong(trial);
        trial.hold(() -> {
            double among = cpuNanosPerOperation(ranks, pingPong);
            for (int i = 0; i < WAITERS; i++) {
                ranks.send(ranks.rank(), WAKING_TAG + i, MemorySegment.NULL);
            }
            waiters.forEach(CompletableFuture::join);
            double alone = cpuNanosPerOperation(ranks, pingPong);
            trial.remark("a message takes a rank %s of CPU time, and %s once the waiters have gone"
                    .formatted(Units.time(among), Units.time(alone)));
        });
        return pingPong;
    }

    /** The rank's own messages stand in for a third rank, so that two cores are enough. */
    static Workload sendToSelf(Trial trial) {
        Communicator ranks = trial.ranks();
        MemorySegment source = trial.source();
        MemorySegment destination = trial.buffer();
        Workload.Loop sends = steps -> {
            for (int i = 0; i < steps; i++) {
                ranks.send(Trial.ORIGIN, WAKING_TAG, source);
                ranks.receive(Trial.ORIGIN, WAKING_TAG, destination);
            }
        };
        return trial.isOrigin()
                ? new Workload(1, sends, _ -> Data.expectCopy(destination, Trial.ORIGIN))
                : new Workload(1, Workload.Loop.IDLE, _ -> {});
    }

    static Workload sendBesideBulk(Trial trial) {
        Communicator bulk = trial.ranks().duplicate();
        Arena arena = bulk.newArena();
        MemorySegment source = arena.allocate(BULK_BYTES);
        MemorySegment result = arena.allocate(BULK_BYTES);
        AtomicBoolean over = new AtomicBoolean();
        var sums = CompletableFuture.runAsync(
                () -> {
                    do {
                        source.set(JAVA_LONG, 0, over.get() ? 1 : 0);
                        bulk.allReduce(source, result, JAVA_LONG, Op.SUM);
                    } while (result.get(JAVA_LONG, 0) < bulk.size());
                },
                Thread.ofPlatform().daemon()::start);
        trial.hold(() -> {
            try (bulk;
                    arena) {
                over.set(true);
                sums.join();
            }
        });
        return sendToSelf(trial);
    }

    static Workload rivalFetches(Trial trial) {
        Window window = trial.openWindow().window();
        var epoch = window.lockAll();
        Workload.Loop fetches = steps -> {
            for (int i = 0; i < steps; i++) {
                window.fetchAndOp(Trial.TARGET, 0, JAVA_LONG, 1L, Op.SUM);
            }
        };
        long[] counts = runBeside(trial, trial.isOrigin() ? RIVALS : 0, fetches, 1);
        trial.hold(epoch);
        return new Workload(1, trial.isOrigin() ? fetches : Workload.Loop.IDLE, steps -> {
            LongSummaryStatistics spread = Arrays.stream(counts).summaryStatistics();
            long total = steps + trial.ranks().allReduce(spread.getSum(), Op.SUM);
            if (trial.isOrigin()) {
                trial.remark(String.format(
                        Locale.ROOT,
                        "the fastest rival made %.1f times as many as the slowest",
                        (double) spread.getMax() / spread.getMin()));
            } else {
                Data.expect("the counter", total, window.local().get(JAVA_LONG, 0));
            }
        });
    }

    static Workload putsFromTwoThreads(Trial trial) {
        Window window = trial.openWindow().window();
        var epoch = window.lockAll();
        var _ = runBeside(trial, trial.isOrigin() ? 1 : 0, puts(trial, window, APART_BYTES), 1000);
        trial.hold(epoch);
        return new Workload(
                1,
                trial.isOrigin() ? puts(trial, window, 0) : Workload.Loop.IDLE,
                _ -> expectPuts(trial, window, Trial.ORIGIN));
    }

    static Workload putsFromTwoRanks(Trial trial) {
        Window window = trial.openWindow().window();
        trial.hold(window.lockAll());
        return new Workload(
                1,
                puts(trial, window, trial.isOrigin() ? 0 : APART_BYTES),
                _ -> expectPuts(trial, window, Trial.TARGET));
    }

    private static Workload.Loop puts(Trial trial, Window window, long offset) {
        MemorySegment source = trial.source();
        return steps -> {
            for (int i = 0; i < steps; i++) {
                window.put(Trial.TARGET, offset, source);
                window.flush(Trial.TARGET);
            }
        };
    }

    private static void expectPuts(Trial trial, Window window, int secondWriter) {
        if (!trial.isOrigin()) {
            Data.expectCopy(window.local().asSlice(0, trial.bytes()), Trial.ORIGIN);
            Data.expectCopy(window.local().asSlice(APART_BYTES, trial.bytes()), secondWriter);
        }
    }

    /** Collective. It counts all threads of this process. */
    private static double cpuNanosPerOperation(Communicator ranks, Workload workload) {
        var system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long cpuNanos = system.getProcessCpuTime();
        long start = System.nanoTime();
        long steps = 0;
        do {
            workload.loop().run(1000);
            steps += 1000;
        } while (ranks.allReduce(System.nanoTime() - start, Op.MAX) < CPU_SAMPLE_NANOS);
        return (double) (system.getProcessCpuTime() - cpuNanos) / steps / workload.operations();
    }

    /** Repeats a loop on some threads until the last step has run. The result then holds each thread's count. */
    private static long[] runBeside(Trial trial, int threads, Workload.Loop loop, int batch) {
        AtomicBoolean over = new AtomicBoolean();
        long[] counts = new long[threads];
        List<CompletableFuture<Void>> running = IntStream.range(0, threads)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> {
                            long count = 0;
                            do {
                                loop.run(batch);
                                count += batch;
                            } while (!over.get());
                            counts[thread] = count;
                        },
                        Thread.ofPlatform().daemon()::start))
                .toList();
        trial.hold(() -> {
            over.set(true);
            running.forEach(CompletableFuture::join);
        });
        return counts;
    }
}
