package dev.oriel.conformance.failure.sweep;

import static dev.oriel.Op.SUM;
import static dev.oriel.conformance.failure.sweep.Call.oneSided;
import static dev.oriel.conformance.failure.sweep.Ramp.swapping;
import static dev.oriel.conformance.failure.sweep.TransferCalls.Effect.ADD;
import static dev.oriel.conformance.failure.sweep.TransferCalls.Effect.FETCH_AND_ADD;
import static dev.oriel.conformance.failure.sweep.TransferCalls.Effect.GET;
import static dev.oriel.conformance.failure.sweep.TransferCalls.Effect.PUT;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Datatype;
import dev.oriel.Request;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A window's operations, each under a shared lock on the next rank. */
final class TransferCalls {
    private TransferCalls() {}

    static List<Call> all() {
        return Stream.of(puts(), gets(), accumulates(), getAccumulates(), singleValues())
                .flatMap(List::stream)
                .toList();
    }

    /** The arguments of an operation. The target's type swaps blocks, and a type on this side swaps them back. */
    private record Access(
            Stage stage, Window window, int rank, long at, Datatype type, MemorySegment source, MemorySegment result) {
        void await(Request request) {
            stage.await(request);
        }

        void flushLocal() {
            stage.midway();
            window.flushLocal(rank);
        }
    }

    enum Effect {
        PUT,
        GET,
        ADD,
        FETCH_AND_ADD
    }

    private static List<Call> puts() {
        return List.of(
                plain("put", PUT, a -> a.window.put(a.rank, a.at, a.source)),
                swapped("put typed", PUT, a -> a.window.put(a.rank, a.at, a.type, a.source)),
                plain("put typed twice", PUT, a -> a.window.put(a.rank, a.at, a.type, a.source, a.type)),
                plain("putAsync", PUT, a -> a.await(a.window.putAsync(a.rank, a.at, a.source))),
                swapped("putAsync typed", PUT, a -> a.await(a.window.putAsync(a.rank, a.at, a.type, a.source))),
                plain(
                        "putAsync typed twice",
                        PUT,
                        a -> a.await(a.window.putAsync(a.rank, a.at, a.type, a.source, a.type))));
    }

    private static List<Call> gets() {
        return List.of(
                plain("get", GET, a -> {
                    a.window.get(a.rank, a.at, a.result);
                    a.flushLocal();
                }),
                swapped("get typed", GET, a -> {
                    a.window.get(a.rank, a.at, a.type, a.result);
                    a.flushLocal();
                }),
                plain("get typed twice", GET, a -> {
                    a.window.get(a.rank, a.at, a.type, a.result, a.type);
                    a.flushLocal();
                }),
                plain("getAsync", GET, a -> a.await(a.window.getAsync(a.rank, a.at, a.result))),
                swapped("getAsync typed", GET, a -> a.await(a.window.getAsync(a.rank, a.at, a.type, a.result))),
                plain(
                        "getAsync typed twice",
                        GET,
                        a -> a.await(a.window.getAsync(a.rank, a.at, a.type, a.result, a.type))));
    }

    private static List<Call> accumulates() {
        return List.of(
                plain("accumulate", ADD, a -> a.window.accumulate(a.rank, a.at, a.source, JAVA_LONG, SUM)),
                swapped("accumulate typed", ADD, a -> a.window.accumulate(a.rank, a.at, a.type, a.source, SUM)),
                plain(
                        "accumulate typed twice",
                        ADD,
                        a -> a.window.accumulate(a.rank, a.at, a.type, a.source, a.type, SUM)),
                plain(
                        "accumulateAsync",
                        ADD,
                        a -> a.await(a.window.accumulateAsync(a.rank, a.at, a.source, JAVA_LONG, SUM))),
                swapped(
                        "accumulateAsync typed",
                        ADD,
                        a -> a.await(a.window.accumulateAsync(a.rank, a.at, a.type, a.source, SUM))),
                plain(
                        "accumulateAsync typed twice",
                        ADD,
                        a -> a.await(a.window.accumulateAsync(a.rank, a.at, a.type, a.source, a.type, SUM))));
    }

    private static List<Call> getAccumulates() {
        return List.of(
                plain("getAccumulate", FETCH_AND_ADD, a -> {
                    a.window.getAccumulate(a.rank, a.at, a.source, a.result, JAVA_LONG, SUM);
                    a.flushLocal();
                }),
                swapped("getAccumulate typed", FETCH_AND_ADD, a -> {
                    a.window.getAccumulate(a.rank, a.at, a.type, a.source, a.result, SUM);
                    a.flushLocal();
                }),
                plain("getAccumulate typed thrice", FETCH_AND_ADD, a -> {
                    a.window.getAccumulate(a.rank, a.at, a.type, a.source, a.type, a.result, a.type, SUM);
                    a.flushLocal();
                }),
                plain(
                        "getAccumulateAsync",
                        FETCH_AND_ADD,
                        a -> a.await(a.window.getAccumulateAsync(a.rank, a.at, a.source, a.result, JAVA_LONG, SUM))),
                swapped(
                        "getAccumulateAsync typed",
                        FETCH_AND_ADD,
                        a -> a.await(a.window.getAccumulateAsync(a.rank, a.at, a.type, a.source, a.result, SUM))),
                plain(
                        "getAccumulateAsync typed thrice",
                        FETCH_AND_ADD,
                        a -> a.await(a.window.getAccumulateAsync(
                                a.rank, a.at, a.type, a.source, a.type, a.result, a.type, SUM))));
    }

    /** Each writes a value and then reads it back, so the result is the same whether or not the target's program runs. */
    private static List<Call> singleValues() {
        return List.of(
                single("operations on a long", (w, rank, at, value) -> {
                    w.put(rank, at, JAVA_LONG, value);
                    w.flush(rank);
                    w.accumulate(rank, at, JAVA_LONG, 1, SUM);
                    assertEquals(value + 1, w.fetchAndOp(rank, at, JAVA_LONG, 1, SUM));
                    assertEquals(value + 2, w.compareAndExchange(rank, at, JAVA_LONG, value + 2, value));
                    w.flush(rank);
                    assertEquals(value, w.get(rank, at, JAVA_LONG));
                }),
                single("operations on an int", (w, rank, at, value) -> {
                    w.put(rank, at, JAVA_INT, value);
                    w.flush(rank);
                    w.accumulate(rank, at, JAVA_INT, 1, SUM);
                    assertEquals(value + 1, w.fetchAndOp(rank, at, JAVA_INT, 1, SUM));
                    assertEquals(value + 2, w.compareAndExchange(rank, at, JAVA_INT, value + 2, value));
                    w.flush(rank);
                    assertEquals(value, w.get(rank, at, JAVA_INT));
                }),
                single("operations on a double", (w, rank, at, value) -> {
                    w.put(rank, at, JAVA_DOUBLE, value);
                    w.flush(rank);
                    w.accumulate(rank, at, JAVA_DOUBLE, 1, SUM);
                    assertEquals(value + 1, w.fetchAndOp(rank, at, JAVA_DOUBLE, 1, SUM));
                    w.flush(rank);
                    assertEquals(value + 2, w.get(rank, at, JAVA_DOUBLE));
                }));
    }

    private interface OnValue {
        void run(Window window, int rank, long offset, int value);
    }

    private static Call single(String name, OnValue operations) {
        return oneSided(name, s -> {
            Ring ring = Ring.of(s);
            int value = (short) s.valuesOf(s.rank).first();
            s.call(() -> {
                try (var _ = ring.window.lockShared(ring.target)) {
                    operations.run(ring.window, ring.target, ring.toWrite, value);
                    s.midway();
                }
            });
        });
    }

    private static Call plain(String name, Effect effect, Consumer<Access> operation) {
        return transfer(name, effect, UnaryOperator.identity(), operation);
    }

    private static Call swapped(String name, Effect effect, Consumer<Access> operation) {
        return transfer(name, effect, Ramp::swapped, operation);
    }

    /** An operation that fetches must have its result when it ends. */
    private static Call transfer(String name, Effect effect, UnaryOperator<Ramp> atTarget, Consumer<Access> operation) {
        return oneSided(name, s -> {
            Ring ring = Ring.of(s).reset(atTarget.apply(s.valuesOf(s.rank)));
            Access access =
                    new Access(s, ring.window, ring.target, ring.toWrite, swapping(s.count), s.source(1), s.result(1));
            s.attempt(() -> {
                try (var _ = ring.window.lockShared(ring.target)) {
                    operation.accept(access);
                    s.midway();
                    if (effect == GET || effect == FETCH_AND_ADD) {
                        ring.assertRead(s.valuesOf(ring.target), access.result);
                    }
                }
            });
            ring.assertWritten(atTarget.apply(
                    switch (effect) {
                        case PUT -> s.valuesOf(s.previous);
                        case GET -> s.valuesOf(s.rank);
                        case ADD, FETCH_AND_ADD -> s.valuesOf(s.rank).plus(s.valuesOf(s.previous));
                    }));
        });
    }
}
