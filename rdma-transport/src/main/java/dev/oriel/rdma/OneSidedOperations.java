package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.Link;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Turns the writes, reads and atomics of one connection into work requests. */
final class OneSidedOperations {
    final Ordering ordering;

    private final Adapter adapter;
    private final TransportContext context;
    private final SendQueue queue;
    private final Endpoint peer;
    private final WorkRequests requests;
    private final BufferPool buffers;
    private final int inlineBytes;
    private final int maxMessageBytes;

    OneSidedOperations(Adapter adapter, TransportContext context, SendQueue queue, Endpoint peer) {
        this.adapter = adapter;
        this.context = context;
        this.queue = queue;
        this.peer = peer;
        ordering = new Ordering(adapter, queue, peer);
        requests = adapter.requests;
        buffers = adapter.buffers;
        inlineBytes = queue.pair.inlineBytes();
        maxMessageBytes = Math.min(Endpoint.maxMessageBytes(adapter.port), peer.maxMessageBytes());
    }

    long write(MemorySegment source, long offset, long bytes, long address, int rkey) {
        if (bytes == 0 || !ordering.admitsWrite() || queue.room() <= 0) {
            return 0;
        }
        if (bytes > inlineBytes) {
            return transfer(WorkRequests.WRITE, source, offset, bytes, address, rkey, null);
        }
        if (bytes == Long.BYTES) {
            adapter.inlineData.set(JAVA_LONG_UNALIGNED, 0, source.get(JAVA_LONG_UNALIGNED, offset));
        } else {
            MemorySegment.copy(source, offset, adapter.inlineData, 0, bytes);
        }
        requests.begin();
        requests.gather(adapter.inlineData.address(), (int) bytes, 0);
        requests.transfer(WorkRequests.WRITE, address, rkey);
        queue.postInlineQuietly();
        notePosted(WorkRequests.WRITE);
        return bytes;
    }

    long read(MemorySegment destination, long offset, long bytes, long address, int rkey, BufferOwner owner) {
        // An empty read crashes some versions of Soft-RoCE.
        if (bytes == 0 || queue.room() <= 0) {
            return 0;
        }
        ordering.beforeRead();
        return transfer(WorkRequests.READ, destination, offset, bytes, address, rkey, owner);
    }

    private long transfer(
            int opcode,
            MemorySegment local,
            long offset,
            long bytes,
            long address,
            int rkey,
            @Nullable BufferOwner owner) {
        int taken = (int) Math.min(bytes, maxMessageBytes);
        MemoryRegions.Pinned region = adapter.regions.find(local, offset, taken);
        requests.begin();
        requests.transfer(opcode, address, rkey);
        if (region != null) {
            requests.gather(local.address() + offset, taken, region.lkey);
            postInPlace(opcode, region);
            return taken;
        }
        taken = Math.min(taken, Link.FRAGMENT_BYTES);
        long staged = stage(opcode, local, offset, 0, taken, 1);
        if (staged == BufferPool.Share.NONE) {
            return 0;
        }
        requests.gather(buffers.memory.address() + staged, taken, buffers.lkey);
        postStaged(opcode, staged, local, offset, 0, taken, 1, owner);
        return taken;
    }

    /** Blocks that are adjacent at the peer share a request, as a gather list or as one run of a staging buffer. */
    long transfer(int opcode, MemorySegment local, Blocks blocks, int rkey, @Nullable BufferOwner owner) {
        if (opcode == WorkRequests.WRITE && !ordering.admitsWrite()) {
            return 0;
        }
        int blockBytes = blocks.blockBytes;
        long chain = Math.min(queue.room(), WorkRequests.MAX_CHAIN);
        if (chain <= 0 || blocks.count == 0) {
            return 0;
        }
        if (opcode == WorkRequests.READ) {
            ordering.beforeRead();
        }
        boolean adjacent = blocks.remoteStrideBytes == blockBytes;
        int perRequest = adjacent ? Math.clamp(maxMessageBytes / blockBytes, 1, adapter.gatherEntries()) : 1;
        int count = (int) Math.min(blocks.count, chain * perRequest);
        long span = (count - 1) * blocks.localStrideBytes;
        MemoryRegions.Pinned region =
                adapter.regions.find(local, blocks.localOffset + Math.min(span, 0), Math.abs(span) + blockBytes);
        if (region != null) {
            long first = local.address() + blocks.localOffset;
            describe(opcode, blocks, rkey, count, perRequest, first, blocks.localStrideBytes, region.lkey);
            postInPlace(opcode, region);
            return count;
        }
        int fitting = Math.max(1, Math.min(maxMessageBytes, Link.FRAGMENT_BYTES) / blockBytes);
        count = (int) Math.min(adjacent ? blocks.count : count, fitting);
        long staged = stage(opcode, local, blocks.localOffset, blocks.localStrideBytes, blockBytes, count);
        if (staged == BufferPool.Share.NONE) {
            return 0;
        }
        long first = buffers.memory.address() + staged;
        if (adjacent) {
            requests.begin();
            requests.transfer(opcode, blocks.remoteAddress, rkey);
            requests.gather(first, count * blockBytes, buffers.lkey);
        } else {
            describe(opcode, blocks, rkey, count, 1, first, blockBytes, buffers.lkey);
        }
        postStaged(opcode, staged, local, blocks.localOffset, blocks.localStrideBytes, blockBytes, count, owner);
        return count;
    }

    private void describe(
            int opcode, Blocks blocks, int rkey, int count, int perRequest, long first, long strideBytes, int lkey) {
        requests.begin();
        for (int i = 0; i < count; i++) {
            if (i % perRequest == 0) {
                if (i > 0) {
                    queue.chain();
                }
                requests.transfer(opcode, blocks.remoteAddress + i * blocks.remoteStrideBytes, rkey);
            }
            requests.gather(first + i * strideBytes, blocks.blockBytes, lkey);
        }
    }

    /** Without a result, the old value is dropped. */
    boolean fetchAdd(long address, int rkey, long addend, @Nullable MemorySegment result) {
        if (!tryBeginAtomic(result != null)) {
            return false;
        }
        requests.fetchAdd(address, rkey, addend);
        return postAtomic(result);
    }

    boolean compareSwap(long address, int rkey, long expected, long value, MemorySegment result) {
        if (!tryBeginAtomic(true)) {
            return false;
        }
        requests.compareSwap(address, rkey, expected, value);
        return postAtomic(result);
    }

    /** Reads one word of the peer's probe region and then all of it, so that a failure shows which size is lost. */
    boolean probe(MemorySegment result) {
        long staged = queue.staging.find(ProbeRegion.BYTES);
        if (staged == BufferPool.Share.NONE || queue.room() < 2) {
            return false;
        }
        queue.staging.take(staged, ProbeRegion.BYTES);
        adapter.probe.describeDiscardedRead(requests, peer);
        queue.post(0);
        requests.begin();
        requests.transfer(WorkRequests.READ, peer.probeAddress(), peer.probeKey());
        requests.gather(buffers.memory.address() + staged, ProbeRegion.BYTES, buffers.lkey);
        queue.postAndHold().keepStaged(staged).thenCopyTo(result, 0, 0, ProbeRegion.BYTES, 1, null);
        return true;
    }

    private boolean tryBeginAtomic(boolean fetches) {
        if (queue.room() < 2) {
            return false;
        }
        ordering.beforeAtomic(fetches);
        requests.begin();
        return true;
    }

    private boolean postAtomic(@Nullable MemorySegment result) {
        long staged = queue.staging.find(Long.BYTES);
        if (staged == BufferPool.Share.NONE) {
            return false;
        }
        queue.staging.take(staged, Long.BYTES);
        requests.gather(buffers.memory.address() + staged, Long.BYTES, buffers.lkey);
        queue.postAndHold().keepStaged(staged).thenCopyTo(result, 0, 0, Long.BYTES, 1, null);
        queue.markBusy();
        ordering.afterAtomic();
        return true;
    }

    private void notePosted(int opcode) {
        if (opcode == WorkRequests.WRITE) {
            ordering.afterWrite();
        } else {
            ordering.afterRead();
        }
    }

    /** Takes staging room for the blocks, and packs them into it if they are to be written. */
    private long stage(int opcode, MemorySegment local, long offset, long strideBytes, int blockBytes, int count) {
        long staged = queue.staging.find(count * blockBytes);
        if (staged != BufferPool.Share.NONE) {
            for (long i = 0; opcode == WorkRequests.WRITE && i < count; i++) {
                MemorySegment.copy(
                        local, offset + i * strideBytes, buffers.memory, staged + i * blockBytes, blockBytes);
            }
            queue.staging.take(staged, count * blockBytes);
            context.countCopied((long) count * blockBytes);
        }
        return staged;
    }

    private void postInPlace(int opcode, MemoryRegions.Pinned region) {
        queue.postAndHold().keep(region);
        queue.markBusy();
        notePosted(opcode);
    }

    private void postStaged(
            int opcode,
            long staged,
            MemorySegment local,
            long offset,
            long strideBytes,
            int blockBytes,
            int count,
            @Nullable BufferOwner owner) {
        OutstandingRequest request = queue.postAndHold().keepStaged(staged);
        notePosted(opcode);
        if (opcode == WorkRequests.READ) {
            request.thenCopyTo(local, offset, strideBytes, blockBytes, count, owner);
            queue.markBusy();
        }
    }
}
