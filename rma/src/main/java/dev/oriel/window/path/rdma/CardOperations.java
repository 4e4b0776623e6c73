package dev.oriel.window.path.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.oriel.Op;
import dev.oriel.Route;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Packing;
import dev.oriel.group.Arguments;
import dev.oriel.memory.Buffers;
import dev.oriel.progress.Wait;
import dev.oriel.transport.Blocks;
import dev.oriel.transport.DirectLink;
import dev.oriel.window.memory.CardAtomic;
import dev.oriel.window.memory.Descriptor;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.memory.Words;
import dev.oriel.window.path.Opcode;
import dev.oriel.window.path.records.Faults;
import dev.oriel.window.path.records.Outstanding;
import dev.oriel.window.path.records.RecordOperations;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.KeyRecalled;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Puts and gets as RDMA writes and reads, and atomic operations on longs by the card's own. What the card cannot do, or
 * not well, is left to records; and so is everything, if the link gives way to TCP.
 */
final class CardOperations extends RecordOperations {
    /**
     * Below this mean block size, blocks are packed. In BlocksBenchmark, packing and a request for each block cost the
     * same near 64 bytes; the margin is for the driver's own work, which that benchmark cannot see.
     */
    private static final long MIN_DENSE_BLOCK_BYTES = 256;

    /** Copying this much costs less than a work request and its two packets. */
    private static final long MAX_BYTES_WITH_SIGNAL = 512;

    private final Keys keys;
    /** Both cards must have them: an origin without asks the target, which relays through its own. */
    private final boolean hasAtomics;

    private final Blocks blocks = new Blocks();
    private final List<CardAtomic> idleAtomics = new ArrayList<>(0);
    private final MemorySegment ignored = MemorySegment.ofArray(new long[1]);
    private @Nullable DirectLink link;
    private boolean holdsWrites;

    CardOperations(Parts parts, Outstanding outstanding) {
        super(parts, outstanding);
        Descriptor target = parts.descriptorOf(outstanding.target);
        keys = new Keys(outstanding, flavor, target);
        hasAtomics = target.cardAtomics() && context.engine().registry().hasAtomics();
    }

    @Override
    protected void move(
            Opcode opcode,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment local,
            @Nullable CompiledType localType,
            long bytes,
            Faults faults) {
        // A file may fault, which only the records' copy is prepared for.
        boolean byRecords = isSparse(targetType) || isSparse(localType) || (Buffers.mapsFile(local) && !opcode.fetches);
        Keys.Key key = byRecords ? null : keyFor(opcode, offset, targetType, bytes);
        if (key == null) {
            super.move(opcode, offset, targetType, local, localType, bytes, faults);
            return;
        }
        DirectLink card = requireNonNull(link);
        boolean writes = !opcode.fetches;
        if (writes && holdsWrites) {
            awaitNotice();
        }
        Wait wait = null;
        try {
            for (long position = 0; position < bytes && mayPost(opcode, key, offset, bytes, faults); ) {
                // The card does not look. Registered memory is retired under the lock, so it stays until the next
                // pause.
                Arguments.requireAlive(context, local, opcode.call);
                long taken;
                if (writes && targetType == null && localType == null) {
                    taken = card.tryWrite(
                            local, position, bytes - position, key.addressOf(offset + position), key.value);
                } else {
                    Packing.runAt(targetType, position, bytes - position, run);
                    Packing.runAt(localType, position, bytes - position, localRun);
                    taken = postRuns(card, writes, key, offset, local, faults);
                }
                position += taken;
                if (taken == 0) {
                    wait = wait != null ? wait : context.await("room on a link", outstanding.target);
                    wait.pause();
                }
            }
        } finally {
            if (wait != null) {
                wait.close();
            }
        }
        if (writes && card.completed() < card.busyUntil() && Buffers.isConfined(local)) {
            outstanding.awaitSources(opcode.call);
        }
    }

    @Override
    protected void putBeforeSignal(long offset, MemorySegment source) {
        if (source.byteSize() <= MAX_BYTES_WITH_SIGNAL) {
            super.move(Opcode.PUT, offset, null, source, null, source.byteSize(), outstanding.faults);
        } else {
            super.putBeforeSignal(offset, source);
        }
    }

    @Override
    protected void accumulate(
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            long bytes,
            Element element,
            Op op,
            Faults faults) {
        Opcode opcode = result == null ? Opcode.ACCUMULATE : Opcode.GET_ACCUMULATE;
        if (keyFor(opcode, offset, targetType, bytes) == null) {
            super.accumulate(offset, targetType, source, sourceType, result, resultType, bytes, element, op, faults);
            return;
        }
        Outstanding.Cell cell = outstanding.takeCell();
        for (long position = 0; position < bytes; position += Long.BYTES) {
            if (op != Op.NO_OP) {
                Packing.pack(source, sourceType, position, cell.memory(), 0, Long.BYTES);
            }
            Packing.runAt(targetType, position, Long.BYTES, run);
            long old =
                    word(opcode, offset + run.offset, element, op, cell.memory().get(JAVA_LONG, 0), 0);
            if (result != null) {
                cell.memory().set(JAVA_LONG, 0, old);
                Packing.unpack(cell.memory(), 0, result, resultType, position, Long.BYTES);
            }
        }
        outstanding.giveCell(cell);
    }

    @Override
    protected long word(Opcode opcode, long offset, Element element, Op op, long operand, long expected) {
        int bytes = element.bytes();
        Keys.Key key = keyFor(opcode, offset, null, bytes);
        if (key == null) {
            return super.word(opcode, offset, element, op, operand, expected);
        }
        if (opcode.isAtomic()) {
            return atomic(opcode, key, offset, op, operand, expected);
        }
        Outstanding.Cell cell = outstanding.takeCell();
        Words.store(cell.memory(), 0, bytes, operand);
        move(opcode, offset, null, cell.memory(), null, bytes, opcode.fetches ? cell.faults() : outstanding.faults);
        if (opcode.fetches) {
            return outstanding.awaitValue(cell, bytes, opcode.call);
        }
        outstanding.giveCell(cell);
        return 0;
    }

    @Override
    protected void onKey(RecordType type, Incoming record) {
        if (type == RecordType.KEY_LENT) {
            keys.onLent(record);
        } else {
            keys.onRecalled(record.getLong(KeyRecalled.START));
        }
    }

    /** A write may pass an earlier one, but not once the peer's card has acknowledged the notice between them. */
    void holdWritesForNotice() {
        holdsWrites = true;
    }

    private void awaitNotice() {
        try (Wait wait = context.await("its notice to arrive", outstanding.target)) {
            while (!outstanding.channel.isDrained()) {
                wait.pause();
                context.requireAlive(outstanding.target, "put");
            }
        }
        holdsWrites = false;
    }

    /** Sums commute, so those that fetch nothing overlap; anything else runs alone. */
    private long atomic(Opcode opcode, Keys.Key key, long offset, Op op, long operand, long expected) {
        DirectLink card = requireNonNull(link);
        try (Wait wait = context.await("an atomic operation", outstanding.target)) {
            if (op == Op.SUM && !opcode.fetches) {
                while (mayPost(opcode, key, offset, Long.BYTES, outstanding.faults)
                        && !card.tryFetchAdd(key.addressOf(offset), key.value, operand, ignored)) {
                    wait.pause();
                }
                return 0;
            }
            CardAtomic atomic = idleAtomics.isEmpty() ? new CardAtomic(card) : idleAtomics.removeLast();
            boolean compares = opcode == Opcode.COMPARE_AND_EXCHANGE;
            atomic.start(key.addressOf(offset), key.value, compares ? null : op, operand, expected);
            for (; ; wait.pause()) {
                if (!mayPost(opcode, key, offset, Long.BYTES, outstanding.faults)) {
                    outstanding.faults.throwFirst();
                }
                if (atomic.advance()) {
                    idleAtomics.add(atomic);
                    return atomic.result();
                }
            }
        }
    }

    /** Null if the operation must go as records. It may wait for the connection, and for the target to lend a key. */
    private Keys.@Nullable Key keyFor(Opcode opcode, long offset, @Nullable CompiledType type, long bytes) {
        if (link == null && outstanding.channel.route() == Route.RDMA) {
            link = outstanding.awaitCard(opcode.call);
        }
        return link == null || (opcode.isAtomic() && !hasAtomics)
                ? null
                : keys.covering(offset, type, bytes, opcode.call);
    }

    private boolean mayPost(Opcode opcode, Keys.Key key, long offset, long bytes, Faults faults) {
        context.requireAlive(outstanding.target, opcode.call);
        outstanding.noteCardOperation();
        return keys.isValid(key, offset, bytes, faults);
    }

    /** Posts what the link takes of the two current runs, and returns its size. */
    private long postRuns(
            DirectLink card, boolean writes, Keys.Key key, long offset, MemorySegment local, Faults faults) {
        long address = key.addressOf(offset + run.offset);
        long blockBytes = Math.min(run.blockBytes, localRun.blockBytes);
        if (blockBytes > Blocks.MAX_BLOCK_BYTES || (run.count == 1 && localRun.count == 1)) {
            return writes
                    ? card.tryWrite(local, localRun.offset, blockBytes, address, key.value)
                    : card.tryRead(local, localRun.offset, blockBytes, address, key.value, faults);
        }
        // The side with the longer blocks is cut into pieces of the other's size, as far as its first block goes.
        boolean cutTarget = run.blockBytes > blockBytes;
        boolean cutLocal = localRun.blockBytes > blockBytes;
        blocks.blockBytes = (int) blockBytes;
        blocks.count = Math.min(
                cutTarget ? run.blockBytes / blockBytes : run.count,
                cutLocal ? localRun.blockBytes / blockBytes : localRun.count);
        blocks.remoteAddress = address;
        blocks.remoteStrideBytes = cutTarget ? blockBytes : run.strideBytes;
        blocks.localOffset = localRun.offset;
        blocks.localStrideBytes = cutLocal ? blockBytes : localRun.strideBytes;
        long count = writes ? card.tryWrite(local, blocks, key.value) : card.tryRead(local, blocks, key.value, faults);
        return count * blockBytes;
    }

    private static boolean isSparse(@Nullable CompiledType type) {
        return type != null && !type.isContiguous() && type.meanBlockBytes() < MIN_DENSE_BLOCK_BYTES;
    }
}
