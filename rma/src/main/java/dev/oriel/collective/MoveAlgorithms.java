package dev.oriel.collective;

import static dev.oriel.Communicator.NO_RANK;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.group.Context;
import dev.oriel.message.CollectiveMessages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.BitUtil;

/**
 * The algorithms that only move data: logarithmic in steps where it is small, and sending each byte once where it is
 * large. Chains and rings follow rank order, so they cross between hosts as seldom as they can.
 */
final class MoveAlgorithms {
    private static final long MAX_FORWARDED_BYTES = 256 * 1024;

    private static final long MAX_FORWARDED_BLOCK_BYTES = 256;
    private static final long CHAIN_PIECE_BYTES = 128 * 1024;

    private final CollectiveMessages messages;
    private final Scratch first;
    private final Scratch second;
    private final int self;
    private final int size;

    MoveAlgorithms(Context context, CollectiveMessages messages, Scratch first, Scratch second) {
        this.messages = messages;
        this.first = first;
        this.second = second;
        self = context.self();
        size = context.size();
    }

    void broadcast(int root, MemorySegment data, long bytes) {
        int place = behind(root);
        if (size > 2 && bytes >= size * CHAIN_PIECE_BYTES) {
            for (long at = 0; at < bytes; at += CHAIN_PIECE_BYTES) {
                long piece = Math.min(CHAIN_PIECE_BYTES, bytes - at);
                if (place > 0) {
                    messages.receive(behind(1), data, at, piece);
                }
                if (place < size - 1) {
                    messages.send(ahead(1), data, at, piece);
                }
            }
            return;
        }
        if (place > 0) {
            messages.receive(behind(reach(place)), data, 0, bytes);
        }
        for (int distance = reach(place) / 2; distance > 0; distance /= 2) {
            if (place + distance < size) {
                messages.send(ahead(distance), data, 0, bytes);
            }
        }
    }

    void gather(int root, MemorySegment source, MemorySegment result, BlockSizes blocks) {
        if (!isForwarded(blocks)) {
            if (self != root) {
                messages.send(root, source, 0, blocks.bytes(self));
                return;
            }
            Buffers.copyOrThrow(source, 0, result, blocks.start(self), blocks.bytes(self));
            for (int distance = 1; distance < size; distance++) {
                messages.receive(ahead(distance), result, blocks.start(ahead(distance)), blocks.bytes(ahead(distance)));
            }
            return;
        }
        int place = behind(root);
        MemorySegment subtree = first.atLeast(blocks.total());
        Buffers.copyOrThrow(source, 0, subtree, 0, blocks.bytes(self));
        for (int distance = 1; distance < reach(place) && place + distance < size; distance *= 2) {
            messages.receive(
                    ahead(distance), subtree, blocks.span(self, distance), subtreeBytes(blocks, place, distance));
        }
        if (place == 0) {
            unrotate(subtree, result, blocks);
        } else {
            messages.send(behind(reach(place)), subtree, 0, subtreeBytes(blocks, place, 0));
        }
    }

    void scatter(int root, MemorySegment source, BlockSizes blocks, MemorySegment result) {
        if (!isForwarded(blocks)) {
            if (self != root) {
                messages.receive(root, result, 0, blocks.bytes(self));
                return;
            }
            for (int distance = 1; distance < size; distance++) {
                messages.send(ahead(distance), source, blocks.start(ahead(distance)), blocks.bytes(ahead(distance)));
            }
            Buffers.copyOrThrow(source, blocks.start(self), result, 0, blocks.bytes(self));
            return;
        }
        int place = behind(root);
        MemorySegment subtree = first.atLeast(blocks.total());
        if (place == 0) {
            rotate(source, subtree, blocks);
        } else {
            messages.receive(behind(reach(place)), subtree, 0, subtreeBytes(blocks, place, 0));
        }
        for (int distance = reach(place) / 2; distance > 0; distance /= 2) {
            if (place + distance < size) {
                messages.send(
                        ahead(distance), subtree, blocks.span(self, distance), subtreeBytes(blocks, place, distance));
            }
        }
        Buffers.copyOrThrow(subtree, 0, result, 0, blocks.bytes(self));
    }

    /** Bruck's algorithm, or a ring. */
    void allGather(MemorySegment source, MemorySegment result, BlockSizes blocks) {
        if (!isForwarded(blocks)) {
            Buffers.copyOrThrow(source, 0, result, blocks.start(self), blocks.bytes(self));
            for (int step = 0; step < size - 1; step++) {
                int out = behind(step);
                int in = behind(step + 1);
                long outAt = blocks.start(out);
                long inAt = blocks.start(in);
                messages.exchange(
                        ahead(1), result, outAt, blocks.bytes(out), behind(1), result, inAt, blocks.bytes(in));
            }
            return;
        }
        MemorySegment all = first.atLeast(blocks.total());
        Buffers.copyOrThrow(source, 0, all, 0, blocks.bytes(self));
        for (int held = 1; held < size; held *= 2) {
            int count = Math.min(held, size - held);
            long outBytes = blocks.span(self, count);
            long inBytes = blocks.span(ahead(held), count);
            messages.exchange(behind(held), all, 0, outBytes, ahead(held), all, blocks.span(self, held), inBytes);
        }
        unrotate(all, result, blocks);
    }

    /** For blocks of one size. */
    void allToAll(MemorySegment source, MemorySegment result, BlockSizes blocks) {
        long each = blocks.bytes(0);
        if (size <= 3 || each > MAX_FORWARDED_BLOCK_BYTES) {
            allToAll(source, blocks, result, blocks);
            return;
        }
        // Bruck's algorithm: the block that must go a distance moves once for each bit of that distance.
        MemorySegment byDistance = first.atLeast(blocks.total());
        MemorySegment packed = second.atLeast(2 * blocks.total());
        rotate(source, byDistance, blocks);
        for (int bit = 1; bit < size; bit *= 2) {
            long bytes = 0;
            for (int distance = bit; distance < size; distance = (distance + 1) | bit, bytes += each) {
                Buffers.copyOrThrow(byDistance, distance * each, packed, bytes, each);
            }
            messages.exchange(ahead(bit), packed, 0, bytes, behind(bit), packed, bytes, bytes);
            for (int distance = bit; distance < size; distance = (distance + 1) | bit, bytes += each) {
                Buffers.copyOrThrow(packed, bytes, byDistance, distance * each, each);
            }
        }
        for (int distance = 0; distance < size; distance++) {
            Buffers.copyOrThrow(byDistance, distance * each, result, behind(distance) * each, each);
        }
    }

    /** Pairwise, so that a member that works in place overwrites only the block that it is sending. */
    void allToAll(MemorySegment source, BlockSizes out, MemorySegment result, BlockSizes in) {
        if (Operands.areOne(source, result)) {
            allToAllInPlace(source, out, in);
            return;
        }
        Buffers.copyOrThrow(source, out.start(self), result, in.start(self), in.bytes(self));
        for (int step = 0; step < size; step++) {
            int other = partnerAt(step);
            swap(other, source, out.start(other), out.bytes(other), result, in.start(other), in.bytes(other));
        }
    }

    void allToAll(MemorySegment[] out, MemorySegment[] in) {
        in[self].copyFrom(out[self]);
        for (int step = 0; step < size; step++) {
            int other = partnerAt(step);
            swap(other, out[other], 0, out[other].byteSize(), in[other], 0, in[other].byteSize());
        }
    }

    /** Copies one block at a time, unless the blocks change places. */
    private void allToAllInPlace(MemorySegment all, BlockSizes out, BlockSizes in) {
        try (Arena arena = Arena.ofConfined()) {
            if (!out.isLike(in)) {
                allToAll(arena.allocateFrom(JAVA_BYTE, all, JAVA_BYTE, 0, all.byteSize()), out, all, in);
                return;
            }
            MemorySegment block = arena.allocate(out.largest());
            for (int step = 0; step < size; step++) {
                int other = partnerAt(step);
                Buffers.copyOrThrow(all, out.start(other), block, 0, out.bytes(other));
                swap(other, block, 0, out.bytes(other), all, in.start(other), in.bytes(other));
            }
        }
    }

    /** Whether blocks are small enough, together or each, to go through scratch memory, which saves steps. */
    private boolean isForwarded(BlockSizes blocks) {
        return blocks.total() <= Math.max(MAX_FORWARDED_BYTES, size * MAX_FORWARDED_BLOCK_BYTES);
    }

    private int partnerAt(int step) {
        return (step - self + size) % size;
    }

    /** Members that have nothing for each other do not connect. */
    private void swap(
            int other, MemorySegment out, long outAt, long outBytes, MemorySegment in, long inAt, long inBytes) {
        if (other != self) {
            int to = outBytes > 0 ? other : NO_RANK;
            messages.exchange(to, out, outAt, outBytes, inBytes > 0 ? other : NO_RANK, in, inAt, inBytes);
        }
    }

    /** The distance to a place's parent in a binomial tree, which is also the most places that its subtree holds. */
    private int reach(int place) {
        return place == 0 ? BitUtil.findNextPositivePowerOfTwo(size) : Integer.lowestOneBit(place);
    }

    private long subtreeBytes(BlockSizes blocks, int place, int distance) {
        return blocks.span(ahead(distance), Math.min(reach(place + distance), size - place - distance));
    }

    /** Copies the blocks so that this member's comes first. */
    private void rotate(MemorySegment source, MemorySegment rotated, BlockSizes blocks) {
        long tail = blocks.total() - blocks.start(self);
        Buffers.copyOrThrow(source, blocks.start(self), rotated, 0, tail);
        Buffers.copyOrThrow(source, 0, rotated, tail, blocks.start(self));
    }

    private void unrotate(MemorySegment rotated, MemorySegment result, BlockSizes blocks) {
        long tail = blocks.total() - blocks.start(self);
        Buffers.copyOrThrow(rotated, 0, result, blocks.start(self), tail);
        Buffers.copyOrThrow(rotated, tail, result, 0, blocks.start(self));
    }

    private int ahead(int distance) {
        return (self + distance) % size;
    }

    private int behind(int distance) {
        return (self - distance + size) % size;
    }
}
