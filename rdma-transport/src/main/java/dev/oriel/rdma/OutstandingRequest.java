package dev.oriel.rdma;

import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.transport.BufferOwner;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** What an outstanding operation keeps busy, and where a staged result goes when it completes. Reused. */
final class OutstandingRequest {
    long position;

    private MemoryRegions.@Nullable Pinned region;
    private long staged = BufferPool.Share.NONE;
    private @Nullable MemorySegment destination;
    private @Nullable BufferOwner owner;
    private long offset;
    private long strideBytes;
    private int blockBytes;
    private int blocks;

    void keep(MemoryRegions.Pinned busy) {
        region = busy;
        busy.operations++;
    }

    OutstandingRequest keepStaged(long stagingOffset) {
        staged = stagingOffset;
        return this;
    }

    /** Asks that the staged bytes be spread over evenly spaced blocks of a segment. */
    void thenCopyTo(
            @Nullable MemorySegment destination,
            long offset,
            long strideBytes,
            int blockBytes,
            int blocks,
            @Nullable BufferOwner owner) {
        this.destination = destination;
        this.offset = offset;
        this.strideBytes = strideBytes;
        this.blockBytes = blockBytes;
        this.blocks = blocks;
        this.owner = owner;
    }

    void deliver(MemorySegment staging) {
        if (destination == null) {
            return;
        }
        try {
            for (long i = 0; i < blocks; i++) {
                MemorySegment.copy(staging, staged + i * blockBytes, destination, offset + i * strideBytes, blockBytes);
            }
            Buffers.throwIfFaulted(destination);
        } catch (IllegalStateException | InternalError memoryGone) {
            if (owner != null) {
                owner.onBufferLost();
            }
        }
    }

    void release(BufferPool.Share share) {
        if (region != null) {
            region.release();
            region = null;
        }
        if (staged != BufferPool.Share.NONE) {
            share.release(staged);
            staged = BufferPool.Share.NONE;
        }
        destination = null;
        owner = null;
    }
}
