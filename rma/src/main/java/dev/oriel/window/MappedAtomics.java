package dev.oriel.window;

import dev.oriel.Op;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Packing;
import dev.oriel.datatype.Reductions;
import dev.oriel.datatype.Run;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Atomic operations that the origin applies itself, complete on return.
 *
 * @param lock null if the window takes only longs, which the CPU changes atomically
 */
record MappedAtomics(
        int target, MemorySegment window, @Nullable AccumulateLock lock, Staging.Pool pool) implements Atomics {
    @Override
    public void accumulate(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            long bytes,
            Element element,
            Op op,
            Faults faults) {
        if (targetType == null && sourceType == null && resultType == null) {
            accumulateContiguous(offset, source, result, bytes, element, op);
            return;
        }
        Staging staging = pool.take();
        int limit = Packing.wholeElements(Staging.BYTES, element.bytes());
        for (long position = 0; position < bytes; position += limit) {
            long chunk = Math.min(limit, bytes - position);
            if (op != Op.NO_OP) {
                Packing.pack(source, sourceType, position, staging.operands, 0, chunk);
            }
            accumulateStaged(offset, targetType, position, chunk, staging, result != null, element, op);
            if (result != null) {
                Packing.unpack(staging.results, 0, result, resultType, position, chunk);
            }
        }
        pool.give(staging);
    }

    @Override
    public void accumulate(long offset, Element element, long operand, Op op) {
        fetchAndOp(offset, element, operand, op);
    }

    @Override
    public long fetchAndOp(long offset, Element element, long operand, Op op) {
        if (lock == null) {
            return Words.atomicFetchAndOp(window, offset, operand, op);
        }
        lock.acquire(target);
        try {
            long old = Words.load(window, offset, element.bytes());
            if (op != Op.NO_OP) {
                Words.store(window, offset, element.bytes(), Reductions.combine(op, element, old, operand));
            }
            return old;
        } finally {
            lock.release();
        }
    }

    @Override
    public long compareAndExchange(long offset, Element element, long expected, long value) {
        if (lock == null) {
            return Words.atomicCompareAndExchange(window, offset, expected, value);
        }
        lock.acquire(target);
        try {
            return Words.compareAndExchange(window, offset, element.bytes(), expected, value);
        } finally {
            lock.release();
        }
    }

    private void accumulateContiguous(
            long offset, MemorySegment source, @Nullable MemorySegment result, long bytes, Element element, Op op) {
        long limit = bytes <= AccumulateLock.MAX_CHUNK_BYTES
                ? bytes
                : Packing.wholeElements(AccumulateLock.MAX_CHUNK_BYTES, element.bytes());
        for (long at = 0; at < bytes; at += limit) {
            long chunk = Math.min(limit, bytes - at);
            acquire();
            try {
                Accumulation.apply(lock == null, op, element, window, offset + at, chunk, source, at, result, at);
            } finally {
                release();
            }
        }
    }

    private void accumulateStaged(
            long offset,
            @Nullable CompiledType targetType,
            long position,
            long bytes,
            Staging staging,
            boolean fetch,
            Element element,
            Op op) {
        Run run = staging.run;
        MemorySegment results = fetch ? staging.results : null;
        acquire();
        try {
            for (long at = 0; at < bytes; ) {
                Packing.runAt(targetType, position + at, bytes - at, run);
                for (long block = 0; block < run.count; block++, at += run.blockBytes) {
                    long start = offset + run.offset + block * run.strideBytes;
                    Accumulation.apply(
                            lock == null,
                            op,
                            element,
                            window,
                            start,
                            run.blockBytes,
                            staging.operands,
                            at,
                            results,
                            at);
                }
            }
        } finally {
            release();
        }
    }

    private void acquire() {
        if (lock != null) {
            lock.acquire(target);
        }
    }

    private void release() {
        if (lock != null) {
            lock.release();
        }
    }
}
