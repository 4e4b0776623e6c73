package dev.oriel.collective;

import static dev.oriel.Communicator.NO_RANK;
import static java.util.Objects.requireNonNull;

import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.group.Context;
import dev.oriel.message.CollectiveMessages;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The algorithms that combine more data than a small all-reduce carries, a bounded piece at a time. */
final class ReduceAlgorithms {

    private final CollectiveMessages messages;
    private final Combiner combiner;
    private final Scratch first;
    private final Scratch second;
    private final int self;
    private final int size;
    private final Schedule.Step[] steps;

    ReduceAlgorithms(Context context, CollectiveMessages messages, Combiner combiner, Scratch first, Scratch second) {
        this.messages = messages;
        this.combiner = combiner;
        this.first = first;
        this.second = second;
        self = context.self();
        size = context.size();
        steps = Schedule.flat(context);
    }

    /**
     * Rabenseifner's algorithm. The nearest members swap the largest halves, which keeps most traffic within a host
     * and the operands in rank order. Each element is finished by one member, so all get the same bits.
     */
    void allReduce(MemorySegment source, @Nullable MemorySegment result, long bytes) {
        long pieceBytes = Math.min(bytes, pieceBytes());
        MemorySegment other = second.atLeast(pieceBytes);
        // One piece in place goes through scratch memory, so that a failure does not change the operands.
        boolean inResult = result != null
                && combiner.commutes()
                && steps.length > 0
                && (!Operands.areOne(source, result) || bytes > pieceBytes);
        MemorySegment own = inResult ? requireNonNull(result) : first.atLeast(pieceBytes);
        for (long at = 0; at < bytes; at += pieceBytes) {
            long piece = Math.min(pieceBytes, bytes - at);
            if (inResult) {
                takeSteps(0, source, own, at, other, 0, piece);
                continue;
            }
            Buffers.copyOrThrow(source, at, own, 0, piece);
            takeSteps(0, own, own, 0, other, 0, piece);
            if (result != null) {
                Buffers.copyOrThrow(own, 0, result, at, piece);
            }
        }
    }

    /** A ring: each block goes round once, and ends at its owner. */
    void reduceScatter(MemorySegment source, MemorySegment result, long blockBytes) {
        long pieceBytes = Math.min(blockBytes, pieceBytes());
        MemorySegment out = first.atLeast(pieceBytes);
        MemorySegment in = second.atLeast(pieceBytes);
        int previous = (self + size - 1) % size;
        for (long at = 0; at < blockBytes; at += pieceBytes) {
            long piece = Math.min(pieceBytes, blockBytes - at);
            Buffers.copyOrThrow(source, previous * blockBytes + at, out, 0, piece);
            for (int step = 1; step < size; step++) {
                messages.exchange((self + 1) % size, out, 0, piece, previous, in, 0, piece);
                Buffers.copyOrThrow(source, (previous + size - step) % size * blockBytes + at, out, 0, piece);
                combiner.combine(out, 0, in, 0, piece, false);
            }
            Buffers.copyOrThrow(out, 0, result, at, piece);
        }
    }

    /** Recursive doubling; or a pipelined chain, if there are pieces enough to fill it. */
    void scan(MemorySegment source, MemorySegment result, boolean exclusive) {
        long bytes = source.byteSize();
        boolean chain = bytes >= (long) size * Scratch.PIECE_BYTES;
        long pieceBytes = Math.min(bytes, pieceBytes());
        MemorySegment own = first.atLeast(pieceBytes);
        MemorySegment lower = second.atLeast(pieceBytes);
        for (long at = 0; at < bytes; at += pieceBytes) {
            long piece = Math.min(pieceBytes, bytes - at);
            Buffers.copyOrThrow(source, at, own, 0, piece);
            for (int distance = 1; distance < (chain ? 2 : size); distance *= 2) {
                shift(distance, !chain, own, lower, 0, piece);
                if (self >= distance) {
                    combiner.combine(own, 0, lower, 0, piece, true);
                }
            }
            if (chain && self + 1 < size) {
                messages.send(self + 1, own, 0, piece);
            }
            if (exclusive) {
                // Each member's inclusive result is the next one's exclusive result.
                shift(1, true, own, result, at, piece);
            } else {
                Buffers.copyOrThrow(own, 0, result, at, piece);
            }
        }
    }

    /** Sends and receives at once: a large send waits for its receive, so one after the other would make a chain. */
    private void shift(int distance, boolean sends, MemorySegment out, MemorySegment in, long at, long bytes) {
        int to = sends && self + distance < size ? self + distance : NO_RANK;
        messages.exchange(to, out, 0, bytes, self >= distance ? self - distance : NO_RANK, in, at, bytes);
    }

    /**
     * Halves the range at each swap on the way in, and gathers the halves on the way back.
     *
     * @param operands this member's operands: the source at the first step, and {@code own} after it
     * @param base where the piece starts in {@code operands} and in {@code own}
     */
    private void takeSteps(
            int index,
            MemorySegment operands,
            MemorySegment own,
            long base,
            MemorySegment other,
            long start,
            long bytes) {
        if (index == steps.length) {
            return;
        }
        int member = steps[index].member();
        boolean fresh = !operands.equals(own);
        switch (steps[index].action()) {
            case SEND -> {
                messages.send(member, operands, base, bytes);
                messages.receive(member, own, base, bytes);
            }
            case COMBINE -> {
                messages.receive(member, fresh ? own : other, fresh ? base : 0, bytes);
                combiner.combine(own, base, fresh ? operands : other, fresh ? base : 0, bytes, false);
                takeSteps(index + 1, own, own, base, other, start, bytes);
                messages.send(member, own, base, bytes);
            }
            default -> {
                long lowerBytes = bytes / combiner.elementBytes() / 2 * combiner.elementBytes();
                boolean upper = member < self;
                long kept = upper ? start + lowerBytes : start;
                long keptBytes = upper ? bytes - lowerBytes : lowerBytes;
                long given = base + (upper ? start : start + lowerBytes);
                long at = fresh ? base + kept : kept;
                messages.exchange(
                        member, operands, given, bytes - keptBytes, member, fresh ? own : other, at, keptBytes);
                combiner.combine(
                        own, base + kept, fresh ? operands : other, at, keptBytes, upper && !combiner.commutes());
                if (index + 1 < steps.length && steps[index + 1].action() == Schedule.Action.SWAP_AND_COMBINE) {
                    takeSteps(index + 1, own, own, base, other, kept, keptBytes);
                }
                messages.exchange(member, own, base + kept, keptBytes, member, own, given, bytes - keptBytes);
            }
        }
    }

    private long pieceBytes() {
        return Math.max(1, Scratch.PIECE_BYTES / combiner.elementBytes()) * combiner.elementBytes();
    }
}
