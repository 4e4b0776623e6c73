package dev.oriel.bench;

import static dev.oriel.bench.Trial.ORIGIN;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** The one-sided cases that take any synchronisation and any kind of window. */
final class OneSided {
    private final Trial trial;
    private final boolean bothWays;
    private final Window window;
    private final MemorySegment memory;
    private final int peer;
    private final long base;

    private OneSided(Trial trial, boolean bothWays) {
        WindowKind.Opened opened = trial.openWindow();
        this.trial = trial;
        this.bothWays = bothWays;
        window = opened.window();
        memory = opened.memory().asSlice(0, trial.burstBytes());
        peer = trial.peer();
        base = opened.bases()[peer];
    }

    static OneSided oneWay(Trial trial) {
        return new OneSided(trial, false);
    }

    static OneSided bothWays(Trial trial) {
        return new OneSided(trial, true);
    }

    Workload put() {
        MemorySegment source = trial.source();
        return workload(
                epochs -> steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = epochs.get()) {
                            window.put(peer, base, source);
                        }
                    }
                },
                _ -> {},
                _ -> Data.expectCopy(memory, peer));
    }

    Workload putBurst() {
        MemorySegment[] sources = trial.pieces(trial.source());
        long bytes = trial.bytes();
        return workload(
                epochs -> steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = epochs.get()) {
                            for (int j = 0; j < sources.length; j++) {
                                window.put(peer, base + j * bytes, sources[j]);
                            }
                        }
                    }
                },
                _ -> {},
                _ -> Data.expectCopy(memory, peer));
    }

    Workload get() {
        Data.fill(memory, trial.ranks().rank());
        MemorySegment destination = trial.buffer();
        return workload(
                epochs -> steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = epochs.get()) {
                            window.get(peer, base, destination);
                        }
                    }
                },
                _ -> Data.expectCopy(destination, peer),
                _ -> {});
    }

    Workload getBurst() {
        Data.fill(memory, trial.ranks().rank());
        MemorySegment buffer = trial.buffer();
        MemorySegment[] destinations = trial.pieces(buffer);
        long bytes = trial.bytes();
        return workload(
                epochs -> steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = epochs.get()) {
                            for (int j = 0; j < destinations.length; j++) {
                                window.get(peer, base + j * bytes, destinations[j]);
                            }
                        }
                    }
                },
                _ -> Data.expectCopy(buffer, peer),
                _ -> {});
    }

    Workload accumulate() {
        MemorySegment source = trial.source();
        return workload(
                epochs -> steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = epochs.get()) {
                            window.accumulate(peer, base, source, JAVA_LONG, Op.SUM);
                        }
                    }
                },
                _ -> {},
                steps -> Data.expectMultiple(memory, ORIGIN, steps));
    }

    Workload getAccumulate() {
        MemorySegment source = trial.source();
        MemorySegment result = trial.buffer();
        return workload(
                epochs -> steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = epochs.get()) {
                            window.getAccumulate(peer, base, source, result, JAVA_LONG, Op.SUM);
                        }
                    }
                },
                steps -> Data.expectMultiple(result, ORIGIN, steps - 1),
                steps -> Data.expectMultiple(memory, ORIGIN, steps));
    }

    Workload fetchAndOp() {
        long[] fetched = {0};
        return workload(
                epochs -> steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = epochs.get()) {
                            fetched[0] = window.fetchAndOp(peer, base, JAVA_LONG, 1L, Op.SUM);
                        }
                    }
                },
                steps -> Data.expect("the last value fetched", steps - 1, fetched[0]),
                this::expectCount);
    }

    Workload compareAndSwap() {
        long[] next = {0};
        return workload(
                epochs -> steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = epochs.get()) {
                            next[0] = window.compareAndExchange(peer, base, JAVA_LONG, next[0], next[0] + 1) + 1;
                        }
                    }
                },
                steps -> Data.expect("the last value fetched", steps - 1, next[0] - 1),
                this::expectCount);
    }

    private void expectCount(long steps) {
        Data.expect("the counter", steps, memory.get(JAVA_LONG, 0));
    }

    private Workload workload(
            Function<Supplier<Epoch>, Workload.Loop> loop, LongConsumer checkAtOrigin, LongConsumer checkAtTarget) {
        if (bothWays) {
            return new Workload(
                    2 * trial.burst(),
                    loop.apply(trial.sync().atOrigin(trial, window, true)),
                    checkAtOrigin.andThen(checkAtTarget));
        }
        return trial.isOrigin()
                ? new Workload(trial.burst(), loop.apply(trial.sync().atOrigin(trial, window, false)), checkAtOrigin)
                : new Workload(trial.burst(), trial.sync().atTarget(trial, window), checkAtTarget);
    }
}
