package dev.oriel.watch;

import static dev.oriel.watch.Call.Kind.ATOMIC;
import static dev.oriel.watch.Call.Kind.GET;
import static dev.oriel.watch.Call.Kind.PUT;
import static dev.oriel.watch.Call.Kind.SIGNAL;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/** The calls of a watched window that move data. */
abstract class WatchedTransfers extends Watched implements Window {
    final Window window;

    WatchedTransfers(Window window, Watcher watcher, Scope scope) {
        super(watcher, scope);
        this.window = window;
    }

    @Override
    public void put(int rank, long offset, MemorySegment source) {
        run(access(PUT, "put", rank, offset, null).reading(source, null), () -> window.put(rank, offset, source));
    }

    @Override
    public void put(int rank, long offset, Datatype type, MemorySegment source) {
        run(access(PUT, "put", rank, offset, type).reading(source, null), () -> window.put(rank, offset, type, source));
    }

    @Override
    public void put(int rank, long offset, Datatype type, MemorySegment source, Datatype ownType) {
        run(
                access(PUT, "put", rank, offset, type).reading(source, ownType),
                () -> window.put(rank, offset, type, source, ownType));
    }

    @Override
    public void get(int rank, long offset, MemorySegment destination) {
        run(
                access(GET, "get", rank, offset, null).writing(destination, null),
                () -> window.get(rank, offset, destination));
    }

    @Override
    public void get(int rank, long offset, Datatype type, MemorySegment destination) {
        run(
                access(GET, "get", rank, offset, type).writing(destination, null),
                () -> window.get(rank, offset, type, destination));
    }

    @Override
    public void get(int rank, long offset, Datatype type, MemorySegment destination, Datatype ownType) {
        run(
                access(GET, "get", rank, offset, type).writing(destination, ownType),
                () -> window.get(rank, offset, type, destination, ownType));
    }

    @Override
    public void accumulate(int rank, long offset, MemorySegment source, MemoryLayout element, Op op) {
        run(
                access(ATOMIC, "accumulate", rank, offset, null)
                        .reading(source, null)
                        .applying(op, element),
                () -> window.accumulate(rank, offset, source, element, op));
    }

    @Override
    public void accumulate(int rank, long offset, Datatype type, MemorySegment source, Op op) {
        run(
                access(ATOMIC, "accumulate", rank, offset, type)
                        .reading(source, null)
                        .applying(op, null),
                () -> window.accumulate(rank, offset, type, source, op));
    }

    @Override
    public void accumulate(int rank, long offset, Datatype type, MemorySegment source, Datatype sourceType, Op op) {
        run(
                access(ATOMIC, "accumulate", rank, offset, type)
                        .reading(source, sourceType)
                        .applying(op, null),
                () -> window.accumulate(rank, offset, type, source, sourceType, op));
    }

    @Override
    public void getAccumulate(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        run(
                access(ATOMIC, "getAccumulate", rank, offset, null)
                        .reading(source, null)
                        .writing(result, null)
                        .applying(op, element),
                () -> window.getAccumulate(rank, offset, source, result, element, op));
    }

    @Override
    public void getAccumulate(int rank, long offset, Datatype type, MemorySegment source, MemorySegment result, Op op) {
        run(
                access(ATOMIC, "getAccumulate", rank, offset, type)
                        .reading(source, null)
                        .writing(result, null)
                        .applying(op, null),
                () -> window.getAccumulate(rank, offset, type, source, result, op));
    }

    @Override
    public void getAccumulate(
            int rank,
            long offset,
            Datatype type,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op) {
        run(
                access(ATOMIC, "getAccumulate", rank, offset, type)
                        .reading(source, sourceType)
                        .writing(result, resultType)
                        .applying(op, null),
                () -> window.getAccumulate(rank, offset, type, source, sourceType, result, resultType, op));
    }

    @Override
    public Request putAsync(int rank, long offset, MemorySegment source) {
        return start(
                access(PUT, "putAsync", rank, offset, null).reading(source, null),
                () -> window.putAsync(rank, offset, source));
    }

    @Override
    public Request putAsync(int rank, long offset, Datatype type, MemorySegment source) {
        return start(
                access(PUT, "putAsync", rank, offset, type).reading(source, null),
                () -> window.putAsync(rank, offset, type, source));
    }

    @Override
    public Request putAsync(int rank, long offset, Datatype type, MemorySegment source, Datatype ownType) {
        return start(
                access(PUT, "putAsync", rank, offset, type).reading(source, ownType),
                () -> window.putAsync(rank, offset, type, source, ownType));
    }

    @Override
    public Request getAsync(int rank, long offset, MemorySegment destination) {
        return start(
                access(GET, "getAsync", rank, offset, null).writing(destination, null),
                () -> window.getAsync(rank, offset, destination));
    }

    @Override
    public Request getAsync(int rank, long offset, Datatype type, MemorySegment destination) {
        return start(
                access(GET, "getAsync", rank, offset, type).writing(destination, null),
                () -> window.getAsync(rank, offset, type, destination));
    }

    @Override
    public Request getAsync(int rank, long offset, Datatype type, MemorySegment destination, Datatype ownType) {
        return start(
                access(GET, "getAsync", rank, offset, type).writing(destination, ownType),
                () -> window.getAsync(rank, offset, type, destination, ownType));
    }

    @Override
    public Request accumulateAsync(int rank, long offset, MemorySegment source, MemoryLayout element, Op op) {
        return start(
                access(ATOMIC, "accumulateAsync", rank, offset, null)
                        .reading(source, null)
                        .applying(op, element),
                () -> window.accumulateAsync(rank, offset, source, element, op));
    }

    @Override
    public Request accumulateAsync(int rank, long offset, Datatype type, MemorySegment source, Op op) {
        return start(
                access(ATOMIC, "accumulateAsync", rank, offset, type)
                        .reading(source, null)
                        .applying(op, null),
                () -> window.accumulateAsync(rank, offset, type, source, op));
    }

    @Override
    public Request accumulateAsync(
            int rank, long offset, Datatype type, MemorySegment source, Datatype sourceType, Op op) {
        return start(
                access(ATOMIC, "accumulateAsync", rank, offset, type)
                        .reading(source, sourceType)
                        .applying(op, null),
                () -> window.accumulateAsync(rank, offset, type, source, sourceType, op));
    }

    @Override
    public Request getAccumulateAsync(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        return start(
                access(ATOMIC, "getAccumulateAsync", rank, offset, null)
                        .reading(source, null)
                        .writing(result, null)
                        .applying(op, element),
                () -> window.getAccumulateAsync(rank, offset, source, result, element, op));
    }

    @Override
    public Request getAccumulateAsync(
            int rank, long offset, Datatype type, MemorySegment source, MemorySegment result, Op op) {
        return start(
                access(ATOMIC, "getAccumulateAsync", rank, offset, type)
                        .reading(source, null)
                        .writing(result, null)
                        .applying(op, null),
                () -> window.getAccumulateAsync(rank, offset, type, source, result, op));
    }

    @Override
    public Request getAccumulateAsync(
            int rank,
            long offset,
            Datatype type,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op) {
        return start(
                access(ATOMIC, "getAccumulateAsync", rank, offset, type)
                        .reading(source, sourceType)
                        .writing(result, resultType)
                        .applying(op, null),
                () -> window.getAccumulateAsync(rank, offset, type, source, sourceType, result, resultType, op));
    }

    @Override
    public void put(int rank, long offset, ValueLayout.OfLong layout, long value) {
        run(value(PUT, "put", rank, offset, layout, null, false), () -> window.put(rank, offset, layout, value));
    }

    @Override
    public long get(int rank, long offset, ValueLayout.OfLong layout) {
        return get(value(GET, "get", rank, offset, layout, null, true), () -> window.get(rank, offset, layout));
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfLong layout, long value, Op op) {
        run(
                value(ATOMIC, "accumulate", rank, offset, layout, op, false),
                () -> window.accumulate(rank, offset, layout, value, op));
    }

    @Override
    public long fetchAndOp(int rank, long offset, ValueLayout.OfLong layout, long value, Op op) {
        return get(
                value(ATOMIC, "fetchAndOp", rank, offset, layout, op, true),
                () -> window.fetchAndOp(rank, offset, layout, value, op));
    }

    @Override
    public long compareAndExchange(int rank, long offset, ValueLayout.OfLong layout, long expected, long value) {
        return get(
                value(ATOMIC, "compareAndExchange", rank, offset, layout, Op.REPLACE, true),
                () -> window.compareAndExchange(rank, offset, layout, expected, value));
    }

    @Override
    public void put(int rank, long offset, ValueLayout.OfInt layout, int value) {
        run(value(PUT, "put", rank, offset, layout, null, false), () -> window.put(rank, offset, layout, value));
    }

    @Override
    public int get(int rank, long offset, ValueLayout.OfInt layout) {
        return get(value(GET, "get", rank, offset, layout, null, true), () -> window.get(rank, offset, layout));
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfInt layout, int value, Op op) {
        run(
                value(ATOMIC, "accumulate", rank, offset, layout, op, false),
                () -> window.accumulate(rank, offset, layout, value, op));
    }

    @Override
    public int fetchAndOp(int rank, long offset, ValueLayout.OfInt layout, int value, Op op) {
        return get(
                value(ATOMIC, "fetchAndOp", rank, offset, layout, op, true),
                () -> window.fetchAndOp(rank, offset, layout, value, op));
    }

    @Override
    public int compareAndExchange(int rank, long offset, ValueLayout.OfInt layout, int expected, int value) {
        return get(
                value(ATOMIC, "compareAndExchange", rank, offset, layout, Op.REPLACE, true),
                () -> window.compareAndExchange(rank, offset, layout, expected, value));
    }

    @Override
    public void put(int rank, long offset, ValueLayout.OfDouble layout, double value) {
        run(value(PUT, "put", rank, offset, layout, null, false), () -> window.put(rank, offset, layout, value));
    }

    @Override
    public double get(int rank, long offset, ValueLayout.OfDouble layout) {
        return get(value(GET, "get", rank, offset, layout, null, true), () -> window.get(rank, offset, layout));
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op) {
        run(
                value(ATOMIC, "accumulate", rank, offset, layout, op, false),
                () -> window.accumulate(rank, offset, layout, value, op));
    }

    @Override
    public double fetchAndOp(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op) {
        return get(
                value(ATOMIC, "fetchAndOp", rank, offset, layout, op, true),
                () -> window.fetchAndOp(rank, offset, layout, value, op));
    }

    @Override
    public void putAndSignal(int rank, long offset, MemorySegment source, int signal) {
        run(
                access(SIGNAL, "putAndSignal", rank, offset, null)
                        .reading(source, null)
                        .tag(signal),
                () -> window.putAndSignal(rank, offset, source, signal));
    }

    @Override
    final Call call(Call.Kind kind, String name) {
        Call call = super.call(kind, name);
        call.window = window;
        return call;
    }

    private Call access(Call.Kind kind, String name, int rank, long offset, @Nullable Datatype type) {
        return call(kind, name).to(rank).at(offset, type);
    }

    private Call value(
            Call.Kind kind, String name, int rank, long offset, ValueLayout layout, @Nullable Op op, boolean returned) {
        Call call =
                access(kind, name, rank, offset, null).moving(layout.byteSize()).applying(op, layout);
        call.returnsValue = returned;
        return call;
    }
}
