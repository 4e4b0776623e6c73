package dev.oriel.check;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** The half of a checked window that moves data. The window goes first, so that a call that it refuses is not noted. */
abstract class CheckedTransfers implements Window {
    final Window window;
    final Audit audit;

    CheckedTransfers(Window window, Audit audit) {
        this.window = window;
        this.audit = audit;
    }

    @Override
    public void put(int rank, long offset, MemorySegment source) {
        window.put(rank, offset, source);
        audit.note(Operation.put(rank, Footprint.of(offset, source.byteSize())).from(source));
    }

    @Override
    public void put(int rank, long offset, Datatype targetType, MemorySegment source) {
        window.put(rank, offset, targetType, source);
        audit.note(Operation.put(rank, Footprint.of(offset, targetType)).from(source));
    }

    @Override
    public void put(int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType) {
        window.put(rank, offset, targetType, source, sourceType);
        audit.note(Operation.put(rank, Footprint.of(offset, targetType)).from(source, sourceType));
    }

    @Override
    public void get(int rank, long offset, MemorySegment destination) {
        window.get(rank, offset, destination);
        audit.note(Operation.get(rank, Footprint.of(offset, destination.byteSize()))
                .into(destination));
    }

    @Override
    public void get(int rank, long offset, Datatype targetType, MemorySegment destination) {
        window.get(rank, offset, targetType, destination);
        audit.note(Operation.get(rank, Footprint.of(offset, targetType)).into(destination));
    }

    @Override
    public void get(int rank, long offset, Datatype targetType, MemorySegment destination, Datatype destinationType) {
        window.get(rank, offset, targetType, destination, destinationType);
        audit.note(Operation.get(rank, Footprint.of(offset, targetType)).into(destination));
    }

    @Override
    public void accumulate(int rank, long offset, MemorySegment source, MemoryLayout element, Op op) {
        window.accumulate(rank, offset, source, element, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, source.byteSize()), op)
                .from(source));
    }

    @Override
    public void accumulate(int rank, long offset, Datatype targetType, MemorySegment source, Op op) {
        window.accumulate(rank, offset, targetType, source, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, targetType), op).from(source));
    }

    @Override
    public void accumulate(
            int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType, Op op) {
        window.accumulate(rank, offset, targetType, source, sourceType, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, targetType), op).from(source, sourceType));
    }

    @Override
    public void getAccumulate(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        window.getAccumulate(rank, offset, source, result, element, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, result.byteSize()), op)
                .from(source)
                .into(result));
    }

    @Override
    public void getAccumulate(
            int rank, long offset, Datatype targetType, MemorySegment source, MemorySegment result, Op op) {
        window.getAccumulate(rank, offset, targetType, source, result, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, targetType), op)
                .from(source)
                .into(result));
    }

    @Override
    public void getAccumulate(
            int rank,
            long offset,
            Datatype targetType,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op) {
        window.getAccumulate(rank, offset, targetType, source, sourceType, result, resultType, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, targetType), op)
                .from(source, sourceType)
                .into(result));
    }

    @Override
    public Request putAsync(int rank, long offset, MemorySegment source) {
        return new CheckedRequest(
                window.putAsync(rank, offset, source),
                audit.note(Operation.put(rank, Footprint.of(offset, source.byteSize()))
                        .from(source)));
    }

    @Override
    public Request putAsync(int rank, long offset, Datatype targetType, MemorySegment source) {
        return new CheckedRequest(
                window.putAsync(rank, offset, targetType, source),
                audit.note(Operation.put(rank, Footprint.of(offset, targetType)).from(source)));
    }

    @Override
    public Request putAsync(int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType) {
        return new CheckedRequest(
                window.putAsync(rank, offset, targetType, source, sourceType),
                audit.note(Operation.put(rank, Footprint.of(offset, targetType)).from(source, sourceType)));
    }

    @Override
    public Request getAsync(int rank, long offset, MemorySegment destination) {
        return new CheckedRequest(
                window.getAsync(rank, offset, destination),
                audit.note(Operation.get(rank, Footprint.of(offset, destination.byteSize()))
                        .into(destination)));
    }

    @Override
    public Request getAsync(int rank, long offset, Datatype targetType, MemorySegment destination) {
        return new CheckedRequest(
                window.getAsync(rank, offset, targetType, destination),
                audit.note(Operation.get(rank, Footprint.of(offset, targetType)).into(destination)));
    }

    @Override
    public Request getAsync(
            int rank, long offset, Datatype targetType, MemorySegment destination, Datatype destinationType) {
        return new CheckedRequest(
                window.getAsync(rank, offset, targetType, destination, destinationType),
                audit.note(Operation.get(rank, Footprint.of(offset, targetType)).into(destination)));
    }

    @Override
    public Request accumulateAsync(int rank, long offset, MemorySegment source, MemoryLayout element, Op op) {
        return new CheckedRequest(
                window.accumulateAsync(rank, offset, source, element, op),
                audit.note(Operation.atomic(rank, Footprint.of(offset, source.byteSize()), op)
                        .from(source)));
    }

    @Override
    public Request accumulateAsync(int rank, long offset, Datatype targetType, MemorySegment source, Op op) {
        return new CheckedRequest(
                window.accumulateAsync(rank, offset, targetType, source, op),
                audit.note(Operation.atomic(rank, Footprint.of(offset, targetType), op)
                        .from(source)));
    }

    @Override
    public Request accumulateAsync(
            int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType, Op op) {
        return new CheckedRequest(
                window.accumulateAsync(rank, offset, targetType, source, sourceType, op),
                audit.note(Operation.atomic(rank, Footprint.of(offset, targetType), op)
                        .from(source, sourceType)));
    }

    @Override
    public Request getAccumulateAsync(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        return new CheckedRequest(
                window.getAccumulateAsync(rank, offset, source, result, element, op),
                audit.note(Operation.atomic(rank, Footprint.of(offset, result.byteSize()), op)
                        .from(source)
                        .into(result)));
    }

    @Override
    public Request getAccumulateAsync(
            int rank, long offset, Datatype targetType, MemorySegment source, MemorySegment result, Op op) {
        return new CheckedRequest(
                window.getAccumulateAsync(rank, offset, targetType, source, result, op),
                audit.note(Operation.atomic(rank, Footprint.of(offset, targetType), op)
                        .from(source)
                        .into(result)));
    }

    @Override
    public Request getAccumulateAsync(
            int rank,
            long offset,
            Datatype targetType,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op) {
        return new CheckedRequest(
                window.getAccumulateAsync(rank, offset, targetType, source, sourceType, result, resultType, op),
                audit.note(Operation.atomic(rank, Footprint.of(offset, targetType), op)
                        .from(source, sourceType)
                        .into(result)));
    }

    @Override
    public void put(int rank, long offset, ValueLayout.OfLong layout, long value) {
        window.put(rank, offset, layout, value);
        audit.note(Operation.put(rank, Footprint.of(offset, layout.byteSize())));
    }

    @Override
    public long get(int rank, long offset, ValueLayout.OfLong layout) {
        long found = window.get(rank, offset, layout);
        audit.note(Operation.get(rank, Footprint.of(offset, layout.byteSize())).awaited());
        return found;
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfLong layout, long value, Op op) {
        window.accumulate(rank, offset, layout, value, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, layout.byteSize()), op));
    }

    @Override
    public long fetchAndOp(int rank, long offset, ValueLayout.OfLong layout, long value, Op op) {
        long found = window.fetchAndOp(rank, offset, layout, value, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, layout.byteSize()), op)
                .awaited());
        return found;
    }

    @Override
    public long compareAndExchange(int rank, long offset, ValueLayout.OfLong layout, long expected, long value) {
        long found = window.compareAndExchange(rank, offset, layout, expected, value);
        audit.note(Operation.atomic(rank, Footprint.of(offset, layout.byteSize()), Op.REPLACE)
                .awaited());
        return found;
    }

    @Override
    public void put(int rank, long offset, ValueLayout.OfInt layout, int value) {
        window.put(rank, offset, layout, value);
        audit.note(Operation.put(rank, Footprint.of(offset, layout.byteSize())));
    }

    @Override
    public int get(int rank, long offset, ValueLayout.OfInt layout) {
        int found = window.get(rank, offset, layout);
        audit.note(Operation.get(rank, Footprint.of(offset, layout.byteSize())).awaited());
        return found;
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfInt layout, int value, Op op) {
        window.accumulate(rank, offset, layout, value, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, layout.byteSize()), op));
    }

    @Override
    public int fetchAndOp(int rank, long offset, ValueLayout.OfInt layout, int value, Op op) {
        int found = window.fetchAndOp(rank, offset, layout, value, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, layout.byteSize()), op)
                .awaited());
        return found;
    }

    @Override
    public int compareAndExchange(int rank, long offset, ValueLayout.OfInt layout, int expected, int value) {
        int found = window.compareAndExchange(rank, offset, layout, expected, value);
        audit.note(Operation.atomic(rank, Footprint.of(offset, layout.byteSize()), Op.REPLACE)
                .awaited());
        return found;
    }

    @Override
    public void put(int rank, long offset, ValueLayout.OfDouble layout, double value) {
        window.put(rank, offset, layout, value);
        audit.note(Operation.put(rank, Footprint.of(offset, layout.byteSize())));
    }

    @Override
    public double get(int rank, long offset, ValueLayout.OfDouble layout) {
        double found = window.get(rank, offset, layout);
        audit.note(Operation.get(rank, Footprint.of(offset, layout.byteSize())).awaited());
        return found;
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op) {
        window.accumulate(rank, offset, layout, value, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, layout.byteSize()), op));
    }

    @Override
    public double fetchAndOp(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op) {
        double found = window.fetchAndOp(rank, offset, layout, value, op);
        audit.note(Operation.atomic(rank, Footprint.of(offset, layout.byteSize()), op)
                .awaited());
        return found;
    }
}
