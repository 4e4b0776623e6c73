package dev.oriel.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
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
        var _ = runBeside(trial, trial.isOrigin() ? 1 : 0, puts(trial, window, Trial.ORIGIN), 1000);
        trial.hold(epoch);
        return new Workload(
                1,
                trial.isOrigin() ? puts(trial, window, Trial.TARGET) : Workload.Loop.IDLE,
                _ -> Data.expectCopy(window.local().asSlice(0, trial.bytes()), Trial.ORIGIN));
    }

    static Workload putsFromTwoRanks(Trial trial) {
        Window window = trial.openWindow().window();
        trial.hold(window.lockAll());
        return new Workload(
                1,
                puts(trial, window, trial.peer()),
                _ -> Data.expectCopy(window.local().asSlice(0, trial.bytes()), trial.peer()));
    }

    private static Workload.Loop puts(Trial trial, Window window, int target) {
        MemorySegment source = trial.source();
        return steps -> {
            for (int i = 0; i < steps; i++) {
                window.put(target, 0, source);
                window.flush(target);
            }
        };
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
