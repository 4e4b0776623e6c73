package dev.oriel.collective;

import static dev.oriel.Communicator.NO_RANK;
import static dev.oriel.collective.CallCheck.NO_ROOT;
import static java.util.Objects.requireNonNull;

import dev.oriel.collective.Schedule.Step;
import dev.oriel.message.CollectiveMessages;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The algorithms that combine more data than a small all-reduce carries, a bounded piece at a time. */
final class ReduceAlgorithms {
    /** Up to this much is reduced in place through scratch memory, so that a failure does not change the operands. */
    private static final long MAX_GUARDED_BYTES = 512 * 1024;

    private static final long CHAIN_PIECE_BYTES = 2 * CollectiveMessages.PART_BYTES;

    private record Plan(Placement placement, List<Step> steps) {}

    private final CollectiveMessages messages;
    private final Combiner combiner;
    private final Workspace work;
    private final int self;
    private final int size;

    /** For operators that commute, and for those that do not. Each is made on first use. */
    private final @Nullable Plan[] plans = new Plan[2];

    ReduceAlgorithms(Workspace work, CollectiveMessages messages, Combiner combiner) {
        this.messages = messages;
        this.combiner = combiner;
        this.work = work;
        self = work.context.self();
        size = work.context.size();
    }

    /**
     * Rabenseifner's algorithm, towards a root or for all. The members of a host swap the largest halves, and the
     * network carries what is left. Each element is finished by one member, so all get the same bits.
     */
    void reduce(int root, MemorySegment source, @Nullable MemorySegment result, long bytes) {
        Plan plan = plan();
        long pieceBytes = wholeElements(Math.min(bytes, Scratch.PIECE_BYTES));
        boolean commutes = combiner.commutes() && size > 1;
        boolean inResult =
                result != null && commutes && (bytes > MAX_GUARDED_BYTES || !Operands.areOne(source, result));
        for (long at = 0; at < bytes; at += pieceBytes) {
            long piece = Math.min(pieceBytes, bytes - at);
            MemorySegment operands = source.asSlice(at, piece);
            MemorySegment own = inResult
                    ? requireNonNull(result).asSlice(at, piece)
                    : work.first.atLeast(piece).asSlice(0, piece);
            if (!commutes) {
                work.copy(operands, 0, own, 0, piece);
            }
            takeSteps(plan, 0, root, root == NO_ROOT || root == self, commutes ? operands : own, own);
            if (result != null && !inResult) {
                work.copy(own, 0, result, at, piece);
            }
        }
    }

    /** A ring: each block goes round once, and ends at its owner. The operator's order must not matter. */
    void reduceScatter(MemorySegment source, MemorySegment result, long blockBytes) {
        Placement ring = work.byHost();
        long pieceBytes = wholeElements(Math.min(blockBytes, Scratch.PIECE_BYTES));
        for (long at = 0; at < blockBytes; at += pieceBytes) {
            long piece = Math.min(pieceBytes, blockBytes - at);
            MemorySegment out = source.asSlice(ring.after(self, -1) * blockBytes + at, piece);
            for (int step = 1; step < size; step++) {
                MemorySegment in = (step % 2 == 1 ? work.first : work.second).atLeast(piece);
                MemorySegment operands = source.asSlice(ring.after(self, -1 - step) * blockBytes + at, piece);
                in = in.asSlice(0, piece);
                swapAndCombine(ring.after(self, 1), out, ring.after(self, -1), operands, in, false);
                out = in;
            }
            work.copy(out, 0, result, at, piece);
        }
    }

    /** Recursive doubling; or a pipelined chain, if there are pieces enough to fill it. */
    void scan(MemorySegment source, MemorySegment result, boolean exclusive) {
        long bytes = source.byteSize();
        boolean chain = bytes >= size * CHAIN_PIECE_BYTES;
        long pieceBytes = wholeElements(Math.min(bytes, CHAIN_PIECE_BYTES));
        MemorySegment own = work.first.atLeast(pieceBytes);
        MemorySegment lower = work.second.atLeast(pieceBytes);
        for (long at = 0; at < bytes; at += pieceBytes) {
            long piece = Math.min(pieceBytes, bytes - at);
            work.copy(source, at, own, 0, piece);
            for (int distance = 1; distance < (chain ? 2 : size); distance *= 2) {
                shift(distance, !chain, own, lower, 0, piece);
                if (self >= distance) {
                    combiner.combine(own, lower, 0, piece, true);
                }
            }
            if (chain && self + 1 < size) {
                messages.send(self + 1, own, 0, piece);
            }
            if (exclusive) {
                // Each member's inclusive result is the next one's exclusive result.
                shift(1, true, own, result, at, piece);
            } else {
                work.copy(own, 0, result, at, piece);
            }
        }
    }

    /** Sends and receives at once: a large send waits for its receive, so one after the other would make a chain. */
    private void shift(int distance, boolean sends, MemorySegment out, MemorySegment in, long at, long bytes) {
        int to = sends && self + distance < size ? self + distance : NO_RANK;
        messages.exchange(to, out, 0, bytes, self >= distance ? self - distance : NO_RANK, in, at, bytes);
    }

    /**
     * Takes a step on the way in, then the later steps on what this member keeps, and then this one's way back. There
     * the result goes only to a member that has combined the root's operands, and so lies on the way to the root.
     *
     * @param wanted whether this member does
     * @param operands the source at the first step, and {@code own} after it
     */
    private void takeSteps(Plan plan, int index, int root, boolean wanted, MemorySegment operands, MemorySegment own) {
        if (index == plan.steps.size()) {
            return;
        }
        Step step = plan.steps.get(index);
        boolean upper = step.first() < plan.placement.positionOf(self);
        long bytes = own.byteSize();
        long lowerBytes = switch (step.action()) {
            case SWAP_AND_COMBINE -> bytes / combiner.elementBytes() / 2 * combiner.elementBytes();
            default -> bytes;
        };
        long kept = upper ? lowerBytes : 0;
        long keptBytes = upper ? bytes - lowerBytes : lowerBytes;
        long given = upper ? 0 : lowerBytes;
        int rootAt = root == NO_ROOT ? step.first() : plan.placement.positionOf(root);
        boolean wantedThere = rootAt >= step.first() && rootAt < step.end();
        int giveTo = step.sends() ? step.member() : NO_RANK;
        int takeFrom = step.receives() ? step.member() : NO_RANK;
        MemorySegment keeping = own.asSlice(kept, keptBytes);
        MemorySegment giving = operands.asSlice(given, bytes - keptBytes);
        swapAndCombine(giveTo, giving, takeFrom, operands.asSlice(kept, keptBytes), keeping, upper);
        takeSteps(plan, index + 1, root, wanted || wantedThere, keeping, keeping);
        int to = wantedThere ? takeFrom : NO_RANK;
        messages.exchange(to, own, kept, keptBytes, wanted ? giveTo : NO_RANK, own, given, bytes - keptBytes);
    }

    /** Sends, and meanwhile combines what arrives with the operands, part by part. They may be the result itself. */
    private void swapAndCombine(
            int to, MemorySegment out, int from, MemorySegment operands, MemorySegment result, boolean fromLower) {
        boolean inPlace = operands.equals(result);
        MemorySegment in = inPlace ? work.second.atLeast(result.byteSize()) : result;
        boolean swapsSides = fromLower && !combiner.commutes();
        long[] combined = {0};
        messages.exchangeInParts(to, out, from, in, result.byteSize(), arrived -> {
            long ready = arrived - arrived % combiner.elementBytes();
            combiner.combine(result, inPlace ? in : operands, combined[0], ready - combined[0], swapsSides);
            combined[0] = ready;
        });
    }

    private Plan plan() {
        int kind = combiner.commutes() ? 0 : 1;
        Plan plan = plans[kind];
        if (plan == null) {
            Placement placement = combiner.commutes() ? work.byHost() : Placement.inRankOrder(work.context);
            plan = new Plan(placement, Schedule.ofLargeData(placement, self));
            plans[kind] = plan;
        }
        return plan;
    }

    /** Rounds down, but not below one element. */
    private long wholeElements(long bytes) {
        return Math.max(1, bytes / combiner.elementBytes()) * combiner.elementBytes();
    }
}
