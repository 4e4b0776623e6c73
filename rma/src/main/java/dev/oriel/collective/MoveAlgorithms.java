package dev.oriel.collective;

import static dev.oriel.Communicator.NO_RANK;
import static dev.oriel.message.CollectiveMessages.PART_BYTES;

import dev.oriel.message.CollectiveMessages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntUnaryOperator;
import org.agrona.BitUtil;

/**
 * The algorithms that only move data: logarithmic in steps where it is small, and sending each byte once where it is
 * large. Large data enters each host once. No algorithm writes to a result before its first exchange.
 */
final class MoveAlgorithms {
    private static final long MAX_FORWARDED_BYTES = 256 * 1024;
    private static final long MAX_FORWARDED_BLOCK_BYTES = 256;

    /** Among so few members, forwarding saves no step. */
    private static final int MAX_DIRECT_MEMBERS = 3;

    private final CollectiveMessages messages;
    private final Workspace work;
    private final int self;
    private final int size;

    MoveAlgorithms(Workspace work, CollectiveMessages messages) {
        this.messages = messages;
        this.work = work;
        self = work.context.self();
        size = work.context.size();
    }

    /** First to a leader on each host, and then within the hosts. The root leads its own. */
    void broadcast(int root, MemorySegment data) {
        Placement placement = work.byHost();
        int hosts = placement.hosts();
        int rootHost = placement.hostOf(root);
        IntUnaryOperator leaderOf = host -> host == rootHost ? root : placement.memberAt(placement.startOf(host));
        int host = placement.hostOf(self);
        int leader = leaderOf.applyAsInt(host);
        if (self == leader) {
            spread(data, hosts, rootHost, host, leaderOf);
        }
        int start = placement.startOf(host);
        spread(
                data,
                placement.sizeOf(host),
                placement.positionOf(leader) - start,
                placement.positionOf(self) - start,
                index -> placement.memberAt(start + index));
    }

    /** Broadcasts among some members, given by index: down a chain if there are parts to fill it, or else a tree. */
    private void spread(MemorySegment data, int count, int root, int own, IntUnaryOperator memberAt) {
        IntUnaryOperator atDistance = distance -> memberAt.applyAsInt(Math.floorMod(own + distance, count));
        int place = Math.floorMod(own - root, count);
        long bytes = data.byteSize();
        if (count > 2 && bytes >= count * PART_BYTES) {
            for (long at = 0; at < bytes; at += PART_BYTES) {
                long part = Math.min(PART_BYTES, bytes - at);
                if (place > 0) {
                    messages.receive(atDistance.applyAsInt(-1), data, at, part);
                }
                if (place < count - 1) {
                    messages.send(atDistance.applyAsInt(1), data, at, part);
                }
            }
            return;
        }
        if (place > 0) {
            messages.receive(atDistance.applyAsInt(-reach(place, count)), data, 0, bytes);
        }
        for (int distance = reach(place, count) / 2; distance > 0; distance /= 2) {
            if (place + distance < count) {
                messages.send(atDistance.applyAsInt(distance), data, 0, bytes);
            }
        }
    }

    void gather(int root, MemorySegment source, MemorySegment result, BlockSizes blocks) {
        if (!isForwarded(blocks)) {
            if (self != root) {
                messages.send(root, source, 0, blocks.bytes(self));
                return;
            }
            placeOwn(source, result, blocks);
            for (int distance = 1; distance < size; distance++) {
                messages.receive(ahead(distance), result, blocks.start(ahead(distance)), blocks.bytes(ahead(distance)));
            }
            return;
        }
        int place = behind(root);
        MemorySegment subtree = work.first.atLeast(blocks.total());
        work.copy(source, 0, subtree, 0, blocks.bytes(self));
        for (int distance = 1; distance < reach(place, size) && place + distance < size; distance *= 2) {
            messages.receive(
                    ahead(distance), subtree, blocks.span(self, distance), subtreeBytes(blocks, place, distance));
        }
        if (place == 0) {
            unrotate(subtree, result, blocks);
        } else {
            messages.send(behind(reach(place, size)), subtree, 0, subtreeBytes(blocks, place, 0));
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
            work.copy(source, blocks.start(self), result, 0, blocks.bytes(self));
            return;
        }
        int place = behind(root);
        MemorySegment subtree = work.first.atLeast(blocks.total());
        if (place == 0) {
            rotate(source, subtree, blocks);
        } else {
            messages.receive(behind(reach(place, size)), subtree, 0, subtreeBytes(blocks, place, 0));
        }
        for (int distance = reach(place, size) / 2; distance > 0; distance /= 2) {
            if (place + distance < size) {
                messages.send(
                        ahead(distance), subtree, blocks.span(self, distance), subtreeBytes(blocks, place, distance));
            }
        }
        work.copy(subtree, 0, result, 0, blocks.bytes(self));
    }

    /** Bruck's algorithm, or a ring. */
    void allGather(MemorySegment source, MemorySegment result, BlockSizes blocks) {
        if (!isForwarded(blocks)) {
            Placement ring = work.byHost();
            // The first block is sent from the source, so that it need not wait for the copy.
            boolean apart = source.asOverlappingSlice(result).isEmpty()
                    || source.address() == result.address() + blocks.start(self);
            if (!apart) {
                placeOwn(source, result, blocks);
            }
            for (int step = 0; step < size - 1; step++) {
                int out = ring.after(self, -step);
                int in = ring.after(self, -step - 1);
                boolean fromSource = apart && step == 0;
                messages.exchange(
                        ring.after(self, 1),
                        fromSource ? source : result,
                        fromSource ? 0 : blocks.start(out),
                        blocks.bytes(out),
                        ring.after(self, -1),
                        result,
                        blocks.start(in),
                        blocks.bytes(in));
            }
            if (apart) {
                placeOwn(source, result, blocks);
            }
            return;
        }
        MemorySegment all = work.first.atLeast(blocks.total());
        work.copy(source, 0, all, 0, blocks.bytes(self));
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
        if (size <= MAX_DIRECT_MEMBERS || each > MAX_FORWARDED_BLOCK_BYTES) {
            allToAll(source, blocks, result, blocks);
            return;
        }
        // Bruck's algorithm: the block that must go a distance moves once for each bit of that distance.
        MemorySegment byDistance = work.first.atLeast(blocks.total());
        MemorySegment packed = work.second.atLeast(2 * blocks.total());
        rotate(source, byDistance, blocks);
        for (int bit = 1; bit < size; bit *= 2) {
            long bytes = 0;
            for (int distance = bit; distance < size; distance = (distance + 1) | bit, bytes += each) {
                work.copy(byDistance, distance * each, packed, bytes, each);
            }
            messages.exchange(ahead(bit), packed, 0, bytes, behind(bit), packed, bytes, bytes);
            for (int distance = bit; distance < size; distance = (distance + 1) | bit, bytes += each) {
                work.copy(packed, bytes, byDistance, distance * each, each);
            }
        }
        for (int distance = 0; distance < size; distance++) {
            work.copy(byDistance, distance * each, result, behind(distance) * each, each);
        }
    }

    /** Pairwise, so that a member that works in place overwrites only the block that it is sending. */
    void allToAll(MemorySegment source, BlockSizes out, MemorySegment result, BlockSizes in) {
        if (Operands.areOne(source, result)) {
            allToAllInPlace(source, out, in);
            return;
        }
        for (int step = 0; step < size; step++) {
            int other = partnerAt(step);
            swap(other, source, out.start(other), out.bytes(other), result, in.start(other), in.bytes(other));
        }
        work.copy(source, out.start(self), result, in.start(self), in.bytes(self));
    }

    void allToAll(MemorySegment[] out, MemorySegment[] in) {
        work.copy(out[self], 0, in[self], 0, out[self].byteSize());
        for (int step = 0; step < size; step++) {
            int other = partnerAt(step);
            swap(other, out[other], 0, out[other].byteSize(), in[other], 0, in[other].byteSize());
        }
    }

    /** Copies one block at a time, unless the blocks change places. */
    private void allToAllInPlace(MemorySegment all, BlockSizes out, BlockSizes in) {
        try (Arena arena = Arena.ofConfined()) {
            if (!out.isLike(in)) {
                MemorySegment copy = arena.allocate(all.byteSize());
                work.copy(all, 0, copy, 0, all.byteSize());
                allToAll(copy, out, all, in);
                return;
            }
            MemorySegment block = arena.allocate(out.largest());
            for (int step = 0; step < size; step++) {
                int other = partnerAt(step);
                work.copy(all, out.start(other), block, 0, out.bytes(other));
                swap(other, block, 0, out.bytes(other), all, in.start(other), in.bytes(other));
            }
        }
    }

    /** Whether blocks are small enough, together or each, to go through scratch memory, which saves steps. */
    private boolean isForwarded(BlockSizes blocks) {
        return size > MAX_DIRECT_MEMBERS
                && blocks.total() <= Math.max(MAX_FORWARDED_BYTES, size * MAX_FORWARDED_BLOCK_BYTES);
    }

    /** Copies this member's block to its place. That changes the result, so the call check must have passed. */
    private void placeOwn(MemorySegment source, MemorySegment result, BlockSizes blocks) {
        messages.checkCall();
        work.copy(source, 0, result, blocks.start(self), blocks.bytes(self));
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
    private static int reach(int place, int count) {
        return place == 0 ? BitUtil.findNextPositivePowerOfTwo(count) : Integer.lowestOneBit(place);
    }

    private long subtreeBytes(BlockSizes blocks, int place, int distance) {
        return blocks.span(ahead(distance), Math.min(reach(place + distance, size), size - place - distance));
    }

    /** Copies the blocks so that this member's comes first. */
    private void rotate(MemorySegment source, MemorySegment rotated, BlockSizes blocks) {
        long tail = blocks.total() - blocks.start(self);
        work.copy(source, blocks.start(self), rotated, 0, tail);
        work.copy(source, 0, rotated, tail, blocks.start(self));
    }

    private void unrotate(MemorySegment rotated, MemorySegment result, BlockSizes blocks) {
        long tail = blocks.total() - blocks.start(self);
        work.copy(rotated, 0, result, blocks.start(self), tail);
        work.copy(rotated, tail, result, 0, blocks.start(self));
    }

    private int ahead(int distance) {
        return (self + distance) % size;
    }

    private int behind(int distance) {
        return (self - distance + size) % size;
    }
}
