package dev.oriel.window;

import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Run;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Puts and gets as copies, complete on return. */
record MappedMover(MemorySegment window, Staging.Pool pool) implements Mover {
    /** Blocks this long are worth finding one by one, and packing straight into. */
    private static final long MIN_UNSTAGED_BLOCK_BYTES = 1024;

    @Override
    public void put(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            long bytes,
            Faults faults) {
        copy(source, 0, sourceType, window, offset, targetType, bytes);
    }

    @Override
    public void get(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment destination,
            @Nullable CompiledType destinationType,
            long bytes,
            Faults faults) {
        copy(window, offset, targetType, destination, 0, destinationType, bytes);
    }

    private void copy(
            MemorySegment from,
            long fromBase,
            @Nullable CompiledType fromType,
            MemorySegment to,
            long toBase,
            @Nullable CompiledType toType,
            long bytes) {
        if (fromType == null) {
            if (toType == null) {
                MemorySegment.copy(from, fromBase, to, toBase, bytes);
            } else {
                toType.unpack(from, fromBase, to, toBase, 0, bytes);
            }
        } else if (toType == null) {
            fromType.pack(from, fromBase, 0, to, toBase, bytes);
        } else {
            Staging staging = pool.take();
            repack(from, fromBase, fromType, to, toBase, toType, bytes, staging);
            pool.give(staging);
        }
    }

    private static void repack(
            MemorySegment from,
            long fromBase,
            CompiledType fromType,
            MemorySegment to,
            long toBase,
            CompiledType toType,
            long bytes,
            Staging staging) {
        Run run = staging.run;
        toType.runAt(0, bytes, run);
        if (fromType.tryTranspose(true, from, fromBase, to, toBase, run)) {
            return;
        }
        fromType.runAt(0, bytes, run);
        if (toType.tryTranspose(false, to, toBase, from, fromBase, run)) {
            return;
        }
        if (toType.meanBlockBytes() >= MIN_UNSTAGED_BLOCK_BYTES) {
            for (long position = 0; position < bytes; position += run.blockBytes) {
                toType.runAt(position, bytes - position, run);
                fromType.pack(from, fromBase, position, to, toBase + run.offset, run.blockBytes);
            }
            return;
        }
        for (long position = 0; position < bytes; position += Staging.BYTES) {
            long chunk = Math.min(Staging.BYTES, bytes - position);
            fromType.pack(from, fromBase, position, staging.operands, 0, chunk);
            toType.unpack(staging.operands, 0, to, toBase, position, chunk);
        }
    }
}
