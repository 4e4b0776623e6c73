package dev.oriel.bench;

import static dev.oriel.bench.Trial.ORIGIN;
import static dev.oriel.bench.Trial.TARGET;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.util.function.LongConsumer;

/**
 * The twelve cases on which Oriel is compared with MPI. Each is written as a program would write it, with nothing
 * between the loop and the window, and has a twin in {@code src/main/c/cases.c}.
 */
final class Twelve {
    private static final int SCATTERED_PUTS = 256;
    private static final int WORDS_PER_CACHE_LINE = 8;
    private static final int COLUMN_STRIDE = 16;

    private Twelve() {}

    static Workload put(Trial trial) {
        Window window = locked(trial);
        MemorySegment source = trial.source();
        return oneWay(
                trial,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        window.put(TARGET, 0, source);
                        window.flush(TARGET);
                    }
                },
                _ -> expectPut(trial, window));
    }

    static Workload get(Trial trial) {
        Window window = locked(trial);
        Data.fill(window.local().asSlice(0, trial.bytes()), trial.ranks().rank());
        MemorySegment destination = trial.buffer();
        if (!trial.isOrigin()) {
            return new Workload(1, Workload.Loop.IDLE, _ -> {});
        }
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        window.get(TARGET, 0, destination);
                        window.flush(TARGET);
                    }
                },
                _ -> Data.expectCopy(destination, TARGET));
    }

    static Workload fetchAndAdd(Trial trial) {
        Window window = locked(trial);
        long[] count = {0};
        return oneWay(
                trial,
                steps -> {
                    long first = count[0];
                    for (int i = 0; i < steps; i++) {
                        Data.expect(
                                "the value fetched", first + i, window.fetchAndOp(TARGET, 0, JAVA_LONG, 1L, Op.SUM));
                    }
                    count[0] = first + steps;
                },
                steps -> expectCount(window, steps));
    }

    static Workload compareAndExchange(Trial trial) {
        Window window = locked(trial);
        long[] count = {0};
        return oneWay(
                trial,
                steps -> {
                    long first = count[0];
                    for (int i = 0; i < steps; i++) {
                        long old = first + i;
                        Data.expect(
                                "the value fetched",
                                old,
                                window.compareAndExchange(TARGET, 0, JAVA_LONG, old, old + 1));
                    }
                    count[0] = first + steps;
                },
                steps -> expectCount(window, steps));
    }

    static Workload scatteredPuts(Trial trial) {
        Window window = locked(trial);
        MemorySegment word = trial.source().asSlice(0, Long.BYTES);
        long lineBytes = WORDS_PER_CACHE_LINE * Long.BYTES;
        return oneWay(
                trial,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        for (int j = 0; j < SCATTERED_PUTS; j++) {
                            // An odd multiplier visits every cache line once, and never two neighbours in a row.
                            window.put(TARGET, (j * 167 & (SCATTERED_PUTS - 1)) * lineBytes, word);
                        }
                        window.flush(TARGET);
                    }
                },
                _ -> Data.expectWords(
                        window.local().asSlice(0, SCATTERED_PUTS * lineBytes),
                        i -> i % WORDS_PER_CACHE_LINE == 0 ? Data.word(ORIGIN, 0) : 0));
    }

    static Workload accumulate(Trial trial) {
        Window window = locked(trial);
        MemorySegment source = trial.buffer();
        for (long i = 0; i < trial.bytes() / Double.BYTES; i++) {
            source.setAtIndex(JAVA_DOUBLE, i, (double) (i + 1));
        }
        return oneWay(
                trial,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        window.accumulate(TARGET, 0, source, JAVA_DOUBLE, Op.SUM);
                        window.flush(TARGET);
                    }
                },
                steps -> Data.expectWords(
                        window.local().asSlice(0, trial.bytes()),
                        i -> Double.doubleToLongBits((double) ((i + 1) * steps))));
    }

    static Workload column(Trial trial) {
        Window window = locked(trial);
        MemorySegment source = trial.source();
        Datatype column = Datatype.vector(trial.bytes() / Double.BYTES, 1, COLUMN_STRIDE, Datatype.of(JAVA_DOUBLE));
        return oneWay(
                trial,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        window.put(TARGET, 0, column, source);
                        window.flush(TARGET);
                    }
                },
                _ -> Data.expectWords(
                        window.local().asSlice(0, trial.bytes() * COLUMN_STRIDE),
                        i -> i % COLUMN_STRIDE == 0 ? Data.word(ORIGIN, i / COLUMN_STRIDE) : 0));
    }

    static Workload lockPut(Trial trial) {
        Window window = trial.openWindow().window();
        MemorySegment source = trial.source();
        return oneWay(
                trial,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = window.lockExclusive(TARGET)) {
                            window.put(TARGET, 0, source);
                        }
                    }
                },
                _ -> expectPut(trial, window));
    }

    static Workload fencePut(Trial trial) {
        Window window = trial.openWindow().window();
        MemorySegment source = trial.source();
        int peer = trial.peer();
        window.fence();
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        window.put(peer, 0, source);
                        window.fence();
                    }
                },
                _ -> expectPut(trial, window));
    }

    static Workload pscwPut(Trial trial) {
        Window window = trial.openWindow().window();
        MemorySegment source = trial.source();
        int peer = trial.peer();
        int[] group = {peer};
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        try (var _ = window.post(group);
                                var _ = window.start(group)) {
                            window.put(peer, 0, source);
                        }
                    }
                },
                _ -> expectPut(trial, window));
    }

    private static Window locked(Trial trial) {
        Window window = trial.openWindow().window();
        trial.hold(window.lockAll());
        return window;
    }

    private static Workload oneWay(Trial trial, Workload.Loop atOrigin, LongConsumer checkAtTarget) {
        return trial.isOrigin()
                ? new Workload(1, atOrigin, _ -> {})
                : new Workload(1, Workload.Loop.IDLE, checkAtTarget);
    }

    private static void expectPut(Trial trial, Window window) {
        Data.expectCopy(window.local().asSlice(0, trial.bytes()), trial.peer());
    }

    private static void expectCount(Window window, long steps) {
        Data.expect("the counter", steps, window.local().get(JAVA_LONG, 0));
    }
}
