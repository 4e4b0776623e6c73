package dev.oriel.window;

import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.datatype.Run;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.memory.Buffers;
import dev.oriel.progress.Wait;
import dev.oriel.transport.Blocks;
import dev.oriel.transport.DirectLink;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Puts and gets as RDMA writes and reads, which need no CPU at the target. Sparse layouts are left to fragments. */
final class CardMover implements Mover {
    /**
     * Below this mean block size, blocks are packed. In BlocksBenchmark, packing and a request for each block cost the
     * same near 64 bytes; the margin is for the driver's own work, which that benchmark cannot see.
     */
    private static final long MIN_DENSE_BLOCK_BYTES = 256;

    private final Outstanding outstanding;
    private final Context context;
    private final DirectLink link;
    private final Keys keys;
    private final Mover fragments;
    private final Run targetRun = new Run();
    private final Run localRun = new Run();
    private final Blocks blocks = new Blocks();

    CardMover(Outstanding outstanding, DirectLink link, Keys keys, Mover fragments) {
        this.outstanding = outstanding;
        this.link = link;
        this.keys = keys;
        this.fragments = fragments;
        context = outstanding.context;
    }

    @Override
    public void put(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            long bytes,
            Faults faults) {
        if (!tryMove(true, offset, targetType, source, sourceType, bytes, faults)) {
            fragments.put(offset, targetType, source, sourceType, bytes, faults);
        } else if (link.completed() < link.busyUntil() && Buffers.isConfined(source)) {
            outstanding.awaitSources("put");
        }
    }

    @Override
    public void get(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment destination,
            @Nullable CompiledType destinationType,
            long bytes,
            Faults faults) {
        if (!tryMove(false, offset, targetType, destination, destinationType, bytes, faults)) {
            fragments.get(offset, targetType, destination, destinationType, bytes, faults);
        }
    }

    private boolean tryMove(
            boolean write,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long bytes,
            Faults faults) {
        if (isSparse(targetType) || isSparse(localType)) {
            return false;
        }
        String call = write ? "put" : "get";
        Keys.Key key = keys.covering(offset, targetType, bytes, call);
        if (key == null) {
            return false;
        }
        context.requireAlive(outstanding.target, call);
        long position = post(write, key, offset, targetType, local, localType, 0, bytes, faults);
        if (position < bytes) {
            try (Wait wait = context.await("room on a link", outstanding.target)) {
                while (position < bytes) {
                    wait.pause();
                    context.requireAlive(outstanding.target, call);
                    if (!keys.isValid(key, offset, bytes, faults)) {
                        break;
                    }
                    position = post(write, key, offset, targetType, local, localType, position, bytes, faults);
                }
            }
        }
        return true;
    }

    /** Posts from a position until the link is full, and returns the position reached. */
    private long post(
            boolean write,
            Keys.Key key,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long position,
            long bytes,
            Faults faults) {
        // The card does not look. Registered memory is freed only under the lock, so it stays while this runs.
        Arguments.requireAlive(context, local, write ? "put" : "get");
        outstanding.noteCardOperation();
        if (write && targetType == null && localType == null) {
            position += link.tryWrite(local, position, bytes - position, key.addressOf(offset + position), key.value);
        }
        for (long taken = 1; position < bytes && taken > 0; position += taken) {
            Packing.runAt(targetType, position, bytes - position, targetRun);
            Packing.runAt(localType, position, bytes - position, localRun);
            long address = key.addressOf(offset + targetRun.offset);
            long blockBytes = Math.min(targetRun.blockBytes, localRun.blockBytes);
            if (blockBytes > Blocks.MAX_BLOCK_BYTES || (targetRun.count == 1 && localRun.count == 1)) {
                taken = write
                        ? link.tryWrite(local, localRun.offset, blockBytes, address, key.value)
                        : link.tryRead(local, localRun.offset, blockBytes, address, key.value, faults);
            } else {
                pairRuns(address, (int) blockBytes);
                long count = write
                        ? link.tryWrite(local, blocks, key.value)
                        : link.tryRead(local, blocks, key.value, faults);
                taken = count * blockBytes;
            }
        }
        return position;
    }

    /** The side with the longer blocks is cut into pieces of the other's size, as far as its first block goes. */
    private void pairRuns(long address, int blockBytes) {
        boolean cutTarget = targetRun.blockBytes > blockBytes;
        boolean cutLocal = localRun.blockBytes > blockBytes;
        blocks.blockBytes = blockBytes;
        blocks.count = Math.min(
                cutTarget ? targetRun.blockBytes / blockBytes : targetRun.count,
                cutLocal ? localRun.blockBytes / blockBytes : localRun.count);
        blocks.remoteAddress = address;
        blocks.remoteStrideBytes = cutTarget ? blockBytes : targetRun.strideBytes;
        blocks.localOffset = localRun.offset;
        blocks.localStrideBytes = cutLocal ? blockBytes : localRun.strideBytes;
    }

    private static boolean isSparse(@Nullable CompiledType type) {
        return type != null && !type.isContiguous() && type.meanBlockBytes() < MIN_DENSE_BLOCK_BYTES;
    }
}
