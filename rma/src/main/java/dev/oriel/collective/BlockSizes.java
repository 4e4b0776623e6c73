package dev.oriel.collective;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The sizes and offsets of one block for each member, back to back. It is reused from call to call. */
final class BlockSizes {
    private final long[] starts;
    private final int count;

    BlockSizes(int count) {
        this.count = count;
        starts = new long[count + 1];
    }

    BlockSizes ofEqual(long bytes) {
        for (int i = 0; i <= count; i++) {
            starts[i] = i * bytes;
        }
        return this;
    }

    /** Takes the user's sizes, which must fill the segment. */
    BlockSizes of(long[] sizes, MemorySegment segment, Context context, String call) {
        if (sizes.length != count) {
            throw new IllegalArgumentException(
                    context.cannot(call) + sizes.length + " sizes were given for " + count + " ranks");
        }
        for (int i = 0; i < count; i++) {
            if (sizes[i] < 0 || sizes[i] > segment.byteSize() - starts[i]) {
                throw new IllegalArgumentException(context.cannot(call) + "rank " + i + "'s size, " + sizes[i]
                        + ", is negative or runs past the segment's " + segment.byteSize() + " bytes");
            }
            starts[i + 1] = starts[i] + sizes[i];
        }
        Arguments.requireEqualSizes(context, "the sum of the sizes", total(), "the segment", segment.byteSize(), call);
        return this;
    }

    /** Takes sizes that the members have exchanged. */
    BlockSizes of(MemorySegment sizes) {
        for (int i = 0; i < count; i++) {
            starts[i + 1] = starts[i] + sizes.getAtIndex(JAVA_LONG, i);
        }
        return this;
    }

    long start(int member) {
        return starts[member];
    }

    long bytes(int member) {
        return starts[member + 1] - starts[member];
    }

    /** A member's own segment, or its block of all where the call is in place. */
    MemorySegment blockIfInPlace(MemorySegment own, MemorySegment all, int member) {
        return Operands.areOne(own, all) ? all.asSlice(start(member), bytes(member)) : own;
    }

    long largest() {
        return IntStream.range(0, count).mapToLong(this::bytes).max().orElse(0);
    }

    boolean isLike(BlockSizes other) {
        return Arrays.equals(starts, other.starts);
    }

    long total() {
        return starts[count];
    }

    /** The size of some consecutive blocks, wrapping around after the last. */
    long span(int first, int blocks) {
        int end = first + blocks;
        return end <= count ? starts[end] - starts[first] : total() - starts[first] + starts[end - count];
    }
}
