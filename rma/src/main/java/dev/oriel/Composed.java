package dev.oriel;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Arrays;

/**
 * Calls of {@link Communicator} written on its other calls, for a wrapper that does not pass them on. Oriel's own
 * communicators do without these copies.
 */
final class Composed {
    private Composed() {}

    static Status sendReceive(
            Communicator members, int to, MemorySegment source, int from, MemorySegment destination, int tag) {
        try (Arena arena = Arena.ofConfined()) {
            // Confined memory is consumed at once, which frees the source to be the destination.
            Request send =
                    members.sendAsync(to, tag, arena.allocate(source.byteSize()).copyFrom(source));
            Status status = members.receive(from, tag, destination);
            send.await();
            return status;
        }
    }

    static void exclusiveScan(
            Communicator members, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        long[] toNext = new long[members.size()];
        long[] fromPrevious = new long[members.size()];
        if (members.rank() + 1 < members.size()) {
            toNext[members.rank() + 1] = result.byteSize();
        }
        if (members.rank() > 0) {
            fromPrevious[members.rank() - 1] = result.byteSize();
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment inclusive = arena.allocate(result.byteSize());
            members.scan(source, inclusive, element, op);
            members.allToAll(
                    inclusive.asSlice(0, sum(toNext)), toNext, result.asSlice(0, sum(fromPrevious)), fromPrevious);
        }
    }

    static MemorySegment[] allToAll(Communicator members, MemorySegment[] parts, SegmentAllocator allocator) {
        if (parts.length != members.size()) {
            throw new IllegalArgumentException("Rank " + members.rank() + " cannot allToAll: " + parts.length
                    + " parts were given for " + members.size() + " ranks");
        }
        long[] sizesOut =
                Arrays.stream(parts).mapToLong(MemorySegment::byteSize).toArray();
        long[] sizesIn = new long[parts.length];
        members.allToAll(MemorySegment.ofArray(sizesOut), MemorySegment.ofArray(sizesIn));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(sum(sizesOut));
            MemorySegment in = arena.allocate(sum(sizesIn));
            SegmentAllocator placesOut = SegmentAllocator.slicingAllocator(out);
            for (MemorySegment part : parts) {
                placesOut.allocate(part.byteSize()).copyFrom(part);
            }
            members.allToAll(out, sizesOut, in, sizesIn);
            SegmentAllocator placesIn = SegmentAllocator.slicingAllocator(in);
            return Arrays.stream(sizesIn)
                    .mapToObj(bytes -> allocator
                            .allocate(bytes, Long.BYTES)
                            .asSlice(0, bytes)
                            .copyFrom(placesIn.allocate(bytes)))
                    .toArray(MemorySegment[]::new);
        }
    }

    /** No other call can stand in for an asynchronous one: a blocking call could deadlock, and a thread lose its turn. */
    static UnsupportedOperationException notPassedOn(Communicator members, String call) {
        return new UnsupportedOperationException("Rank " + members.rank() + " cannot " + call + ": "
                + members.getClass().getName()
                + " does not implement it. Pass the call on to the communicator that it wraps");
    }

    private static long sum(long[] sizes) {
        return Arrays.stream(sizes).sum();
    }
}
