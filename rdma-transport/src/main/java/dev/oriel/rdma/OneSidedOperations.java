package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.transport.Blocks;
import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.Link;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Turns the writes, reads and atomics of one connection into work requests, in the order that a link promises. */
final class OneSidedOperations {
    private final Adapter adapter;
    private final TransportContext context;
    private final SendQueue queue;
    private final Endpoint peer;
    private final WorkRequests requests;
    private final BufferPool buffers;
    private final int inlineBytes;
    private final int maxMessageBytes;
    /** Whether something that changes the peer's memory has no read behind it. */
    private boolean needsFlush;
    /** Whether there has been a write since the last fragment or atomic. */
    private boolean hasWritten;
    /** The position of the last atomic, or 0 if a fence follows it. */
    private long lastAtomic;

    OneSidedOperations(Adapter adapter, TransportContext context, SendQueue queue, Endpoint peer) {
        this.adapter = adapter;
        this.context = context;
        this.queue = queue;
        this.peer = peer;
        requests = adapter.requests;
        buffers = adapter.buffers;
        inlineBytes = queue.pair.inlineBytes();
        maxMessageBytes = Math.min(Endpoint.maxMessageBytes(adapter.port), peer.maxMessageBytes());
    }

    long write(MemorySegment source, long offset, long bytes, long address, int key) {
        if (bytes == 0 || queue.room() <= 0) {
            return 0;
        }
        if (bytes > inlineBytes) {
            return transfer(WorkRequests.WRITE, source, offset, bytes, address, key, null);
        }
        if (bytes == Long.BYTES) {
            adapter.inlineData.set(JAVA_LONG_UNALIGNED, 0, source.get(JAVA_LONG_UNALIGNED, offset));
        } else {
            MemorySegment.copy(source, offset, adapter.inlineData, 0, bytes);
        }
        requests.begin();
        requests.gather(adapter.inlineData.address(), (int) bytes, 0);
        requests.transfer(WorkRequests.WRITE, address, key);
        queue.postInlineQuietly();
        notePosted(WorkRequests.WRITE);
        return bytes;
    }

    long read(MemorySegment destination, long offset, long bytes, long address, int key, BufferOwner owner) {
        // An empty read crashes some versions of Soft-RoCE.
        if (bytes == 0 || queue.room() <= 0) {
            return 0;
        }
        followAtomics();
        return transfer(WorkRequests.READ, destination, offset, bytes, address, key, owner);
    }

    private long transfer(
            int opcode,
            MemorySegment local,
            long offset,
            long bytes,
            long address,
            int key,
            @Nullable BufferOwner owner) {
        int taken = (int) Math.min(bytes, maxMessageBytes);
        MemoryRegions.Pinned region = adapter.regions.find(local, offset, taken);
        requests.begin();
        requests.transfer(opcode, address, key);
        if (region != null) {
            requests.gather(local.address() + offset, taken, region.localKey);
            postInPlace(opcode, region);
            return taken;
        }
        taken = Math.min(taken, Link.FRAGMENT_BYTES);
        long staged = stage(opcode, local, offset, 0, taken, 1);
        if (staged == BufferPool.Share.NONE) {
            return 0;
        }
        requests.gather(buffers.memory.address() + staged, taken, buffers.localKey);
        postStaged(opcode, staged, local, offset, 0, taken, 1, owner);
        return taken;
    }

    /** Blocks that are adjacent at the peer share a request, as a gather list or as one run of a staging buffer. */
    long transfer(int opcode, MemorySegment local, Blocks blocks, int key, @Nullable BufferOwner owner) {
        int blockBytes = blocks.blockBytes;
        long chain = Math.min(queue.room(), WorkRequests.MAX_CHAIN);
        if (chain <= 0 || blocks.count == 0) {
            return 0;
        }
        if (opcode == WorkRequests.READ) {
            followAtomics();
        }
        boolean adjacent = blocks.remoteStrideBytes == blockBytes;
        int perRequest = adjacent ? Math.clamp(maxMessageBytes / blockBytes, 1, adapter.gatherEntries()) : 1;
        int count = (int) Math.min(blocks.count, chain * perRequest);
        long span = (count - 1) * blocks.localStrideBytes;
        MemoryRegions.Pinned region =
                adapter.regions.find(local, blocks.localOffset + Math.min(span, 0), Math.abs(span) + blockBytes);
        if (region != null) {
            long first = local.address() + blocks.localOffset;
            describe(opcode, blocks, key, count, perRequest, first, blocks.localStrideBytes, region.localKey);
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
            requests.transfer(opcode, blocks.remoteAddress, key);
            requests.gather(first, count * blockBytes, buffers.localKey);
        } else {
            describe(opcode, blocks, key, count, 1, first, blockBytes, buffers.localKey);
        }
        postStaged(opcode, staged, local, blocks.localOffset, blocks.localStrideBytes, blockBytes, count, owner);
        return count;
    }

    private void describe(
            int opcode, Blocks blocks, int key, int count, int perRequest, long first, long strideBytes, int localKey) {
        requests.begin();
        for (int i = 0; i < count; i++) {
            if (i % perRequest == 0) {
                if (i > 0) {
                    queue.chain();
                }
                requests.transfer(opcode, blocks.remoteAddress + i * blocks.remoteStrideBytes, key);
            }
            requests.gather(first + i * strideBytes, blocks.blockBytes, localKey);
        }
    }

    boolean fetchAdd(long address, int key, long addend, MemorySegment result) {
        if (!tryBeginAtomic()) {
            return false;
        }
        requests.fetchAdd(address, key, addend);
        return postAtomic(result);
    }

    boolean compareSwap(long address, int key, long expected, long value, MemorySegment result) {
        if (!tryBeginAtomic()) {
            return false;
        }
        requests.compareSwap(address, key, expected, value);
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
        requests.gather(buffers.memory.address() + staged, ProbeRegion.BYTES, buffers.localKey);
        queue.postAndHold().keepStaged(staged).thenCopyTo(result, 0, 0, ProbeRegion.BYTES, 1, null);
        return true;
    }

    private boolean tryBeginAtomic() {
        if (queue.room() < 2) {
            return false;
        }
        followWrites();
        requests.begin();
        return true;
    }

    private boolean postAtomic(MemorySegment result) {
        long staged = queue.staging.find(Long.BYTES);
        if (staged == BufferPool.Share.NONE) {
            return false;
        }
        queue.staging.take(staged, Long.BYTES);
        requests.gather(buffers.memory.address() + staged, Long.BYTES, buffers.localKey);
        queue.postAndHold().keepStaged(staged).thenCopyTo(result, 0, 0, Long.BYTES, 1, null);
        queue.markBusy();
        lastAtomic = queue.posted();
        // The card may answer while the new value is still on its way to memory.
        needsFlush = true;
        return true;
    }

    boolean flush() {
        if (!needsFlush) {
            return true;
        }
        if (queue.room() <= 0) {
            return false;
        }
        postFlush();
        return true;
    }

    /** May take a slot. The store of an atomic that has answered is a write like any other. */
    void prepareForFragment() {
        hasWritten |= needsFlush;
        followWrites();
    }

    /**
     * Keeps the next send or atomic behind earlier writes, which may take a slot. A card does that by itself, unless
     * it has only relaxed keys. Then only the answer to a read shows that the writes are in memory.
     */
    private void followWrites() {
        if (hasWritten && peer.hasOnlyRelaxedKeys()) {
            if (needsFlush) {
                postFlush();
            }
            queue.fenceNext();
        }
        hasWritten = false;
    }

    /** Keeps the next read behind earlier atomics. It can pass them where the peer's card uses PCIe's atomics. */
    private void followAtomics() {
        if (queue.completed() < lastAtomic) {
            queue.fenceNext();
            lastAtomic = 0;
        }
    }

    private void postFlush() {
        followAtomics();
        adapter.probe.describeDiscardedRead(requests, peer);
        queue.post(0);
        needsFlush = false;
    }

    private void notePosted(int opcode) {
        needsFlush = opcode == WorkRequests.WRITE;
        hasWritten |= needsFlush;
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
